#include "validation/crd/crd_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "encoding/helm/template_mask.hpp"
#include "k8s/object_meta.hpp"
#include "validation/crd/checks.hpp"
#include "validation/crd/decode.hpp"
#include "validation/crd/size.hpp"

namespace crdsmith::validation {
namespace {

using crd::FieldContext;
using crd::PathStyle;

bool is_type_mismatch(const FieldError& error) {
  return error.reason == FieldError::Reason::TypeInvalid;
}

bool contains_helm_placeholder(const Value& value) {
  return is_templated(value) || std::ranges::any_of(value.items(), contains_helm_placeholder) ||
         std::ranges::any_of(value.members(), [](const Member& member) {
           return member.key.contains(kTemplated) || contains_helm_placeholder(member.value);
         });
}

bool is_under_any_field(const FieldError& error, const std::vector<std::string>& fields) {
  return std::ranges::any_of(
      fields, [&](const std::string& field) { return error.field.starts_with(field); });
}

void check_size(const Value& document, bool is_warning, FieldErrorList& errors) {
  if (!crd::may_exceed_default_size(document)) return;
  const std::size_t size = crd::estimate_stored_size(document);
  if (size <= crd::kDefaultMaxBytes) return;
  errors.push_back({FieldError::Reason::TooLong, "",
                    fmt::format("the CRD takes {} bytes, and etcd accepts {} by default", size,
                                crd::kDefaultMaxBytes),
                    document.position(), is_warning, FieldError::Code::CrdTooLarge});
}

void check_preserve_unknown_fields(const FieldContext& spec) {
  constexpr std::string_view kKey = "preserveUnknownFields";
  if (!spec.has_member(kKey)) return;
  spec.add_invalid_error(kKey,
                         "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in "
                         "spec.versions[*].schema instead");
  if (std::ranges::any_of(spec["versions"].items(), [](const Value& version) {
        return crd::has_default(version["schema"]["openAPIV3Schema"]);
      }))
    spec.add_invalid_error(kKey, "must be false in order to use defaults in the schema");
  if (const FieldContext conversion = spec.get_child("conversion");
      spec.has_member("conversion") && conversion.get_text("strategy") != "None")
    conversion.add_invalid_error("strategy", "must be None if spec.preserveUnknownFields is true");
}

FieldErrorList check_crd_with_style(const Value& document, PathStyle path_style,
                                    k8s::KubernetesVersion kubernetes_version) {
  FieldErrorList errors;
  const Value decoded = crd::decode_crd(document, errors, kubernetes_version);
  if (std::ranges::any_of(errors, is_type_mismatch)) return errors;
  const FieldContext root(decoded, "", errors, kubernetes_version);
  crd::check_metadata(root);
  if (std::ranges::any_of(errors, is_type_mismatch)) return errors;
  const FieldContext spec = root.get_child("spec");
  crd::check_names(spec);
  crd::check_version_list(spec, path_style);
  crd::check_version_schemas(spec, path_style, [](const Value&) { return true; });
  crd::check_subresources_and_columns(spec, path_style);
  if (spec.has_member("conversion")) crd::check_conversion(spec.get_child("conversion"));
  check_preserve_unknown_fields(spec);
  crd::check_approval(root);
  check_size(document, path_style == PathStyle::Manifest, errors);
  return errors;
}

FieldErrorList downgrade_version_errors(FieldErrorList errors) {
  for (FieldError& error : errors) {
    if (error.code == FieldError::Code::NeedsNewerServer) error.is_warning = true;
  }
  return errors;
}

}  // namespace

FieldErrorList check_crd(const schema::Crd& crd, k8s::KubernetesVersion kubernetes_version) {
  return check_crd_with_style(crd.get_document(), PathStyle::Server, kubernetes_version);
}

FieldErrorList check_generated_crd(const Value& crd, k8s::KubernetesVersion kubernetes_version) {
  FieldErrorList errors = check_crd_with_style(crd, PathStyle::Manifest, kubernetes_version);
  std::erase_if(errors, [](const FieldError& error) {
    return error.reason == FieldError::Reason::Required &&
           error.field.starts_with("metadata.annotations");
  });
  return downgrade_version_errors(std::move(errors));
}

FieldErrorList check_crd_schemas(const Value& crd, const std::vector<std::string>& versions,
                                 k8s::KubernetesVersion kubernetes_version) {
  std::vector<std::string> checked_versions;
  std::vector<std::string> fields;
  std::vector<std::string> templated_fields;
  for (std::size_t index = 0; const Value& version : crd["spec"]["versions"].items()) {
    if (std::ranges::contains(versions, version["name"].text()) &&
        !contains_helm_placeholder(version["schema"])) {
      checked_versions.push_back(version["name"].text());
      fields.push_back(fmt::format("spec.versions[{}].schema", index));
    }
    for (std::size_t field_index = 0; const Value& field : version["selectableFields"].items()) {
      if (contains_helm_placeholder(field))
        templated_fields.push_back(
            fmt::format("spec.versions[{}].selectableFields[{}]", index, field_index));
      ++field_index;
    }
    ++index;
  }
  FieldErrorList errors;
  if (checked_versions.empty()) return errors;
  const Value decoded = crd::decode_crd(crd, errors, kubernetes_version);
  std::erase_if(errors,
                [&](const FieldError& error) { return !is_under_any_field(error, fields); });
  if (std::ranges::any_of(errors, is_type_mismatch)) return errors;
  crd::check_version_schemas(FieldContext(decoded["spec"], "spec", errors, kubernetes_version),
                             PathStyle::Manifest, [&](const Value& version) {
                               return std::ranges::contains(checked_versions,
                                                            version["name"].text());
                             });
  // An error in a value with a Helm placeholder may not apply to the rendered value.
  std::erase_if(
      errors, [&](const FieldError& error) { return is_under_any_field(error, templated_fields); });
  check_size(crd, true, errors);
  return downgrade_version_errors(std::move(errors));
}

FieldErrorList check_default(const Value& node, k8s::KubernetesVersion kubernetes_version) {
  FieldErrorList errors;
  if (contains_helm_placeholder(node)) return errors;
  schema::Schema parsed = schema::Schema::compile_root(node);
  parsed.is_resource = node["x-kubernetes-embedded-resource"].is_true();
  CompiledSchemaCache cache({kubernetes_version});
  crd::check_node_default(FieldContext(node, "", errors, kubernetes_version),
                          cache.get_compiled_schema(parsed));
  return errors;
}

std::string format_first_line(const FieldError& error) {
  const std::string line = format_with_field(error);
  return line.substr(0, line.find('\n'));
}

std::string format_crd_error(const Value& crd, const FieldError& error) {
  const std::string& name = k8s::get_name(crd);
  const bool is_ignored = error.is_warning && error.reason == FieldError::Reason::UnknownField;
  return fmt::format("the API server {} {}: {}",
                     is_ignored         ? "would drop a part of"
                     : error.is_warning ? "may refuse"
                                        : "would refuse",
                     name.contains(kTemplated) ? crd["spec"]["names"]["kind"].text() : name,
                     format_first_line(error));
}

}  // namespace crdsmith::validation
