#include <algorithm>

#include "k8s/formats/names.hpp"
#include "schema/walk.hpp"
#include "validation/metadata/metadata.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

template <class Data, class Visit>
void for_each_resource(Data& value, const CompiledSchema& compiled, RootKind root_kind,
                       std::string_view field, const Visit& visit) {
  schema::walk_value(value, &compiled, {.key = field},
                     [&](const FieldPath& path, Data& nested_value, const CompiledSchema* nested) {
                       if (nested == nullptr || !nested->has_resources) return false;
                       const bool is_embedded =
                           root_kind == RootKind::Subtree || path.parent != nullptr;
                       if (is_embedded && nested->node->is_resource && nested_value.is_map())
                         visit(nested_value, path);
                       return true;
                     });
}

bool decode_embedded_resource(Value& resource, const FieldPath& path,
                              k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  for (const char* key : {"apiVersion", "kind"}) {
    const Value* name = resource.find(key);
    if (name == nullptr || name->is_string()) continue;
    errors.push_back(make_invalid_error(path.make_field_path(key).to_bracketed_string(), *name,
                                        "must be a string", kubernetes_version));
    return false;
  }
  Value* metadata = resource.find("metadata");
  if (metadata == nullptr) return true;
  const FieldPath field = path.make_field_path("metadata");
  const std::optional<FieldError> mismatch = decode_metadata(*metadata, field, errors);
  if (!mismatch) return true;
  errors.push_back(make_invalid_error(field.to_bracketed_string(), *metadata, mismatch->message,
                                      kubernetes_version));
  errors.back().position = mismatch->position;
  return false;
}

// Returns the reason that `name` is not a valid apiVersion or kind, as selected by `key`, or an
// empty string.
std::string validate_type_meta_field(std::string_view key, const Value& name) {
  if (!name.is_string()) return "must be a string";
  if (name.text().empty()) return "must not be empty";
  if (key == "apiVersion") {
    if (std::ranges::count(name.text(), '/') <= 1) return {};
    return "unexpected GroupVersion string: " + name.text();
  }
  const std::vector<std::string> details =
      formats::validate_dns1035_label(to_lowercase(name.text()));
  if (details.empty()) return {};
  return "may have mixed case, but should otherwise match: " + join_strings(details, ",");
}

void check_embedded_resource(const Value& resource, const FieldPath& path,
                             k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  const MetadataRules rules{kubernetes_version, NameFormat::PathSegment};
  for (const char* key : {"apiVersion", "kind"}) {
    const Value* name = resource.find(key);
    if (name == nullptr) {
      errors.push_back(make_required_error(
          path.make_field_path(key).to_bracketed_string(), resource,
          rules.has_change(k8s::Change::ShortDetails) ? "" : "must not be empty"));
    } else if (const std::string detail = validate_type_meta_field(key, *name); !detail.empty()) {
      errors.push_back(make_invalid_error(path.make_field_path(key).to_bracketed_string(), *name,
                                          detail, kubernetes_version));
    }
  }
  check_metadata(resource["metadata"], path.make_field_path("metadata"), rules, errors);
  check_managed_fields(resource["metadata"], path.make_field_path("metadata"), rules, errors);
}

}  // namespace

bool decode_embedded_resources(Value& value, const CompiledSchema& compiled, RootKind root_kind,
                               std::string_view field, FieldErrorList& errors) {
  bool is_decoded = true;
  for_each_resource(value, compiled, root_kind, field, [&](Value& resource, const FieldPath& path) {
    is_decoded &= decode_embedded_resource(resource, path, compiled.environment.version, errors);
  });
  return is_decoded;
}

void check_embedded_resources(const Value& value, const CompiledSchema& compiled,
                              RootKind root_kind, std::string_view field, FieldErrorList& errors) {
  for_each_resource(value, compiled, root_kind, field,
                    [&](const Value& resource, const FieldPath& path) {
                      check_embedded_resource(resource, path, compiled.environment.version, errors);
                    });
}

}  // namespace crdsmith::validation
