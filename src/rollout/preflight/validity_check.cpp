#include "rollout/preflight/validity_check.hpp"

#include <fmt/format.h>

#include <set>

#include "rollout/upgrade/backported_fields.hpp"
#include "schema/coerce.hpp"

namespace crdsmith::rollout {
namespace {

using validation::FieldErrorList;

void remove_defaults(Value& node) {
  node.erase("default");
  for_each_child_schema(node, remove_defaults);
}

schema::Crd copy_without_defaults(const schema::Crd& crd) {
  Value document = crd.get_document();
  for (Value& version : document.ensure("spec").ensure("versions").items()) {
    remove_defaults(version.ensure("schema").ensure("openAPIV3Schema"));
  }
  return schema::Crd(std::move(document));
}

// Retains only the name, namespace and annotations in the metadata of `object`. The API server has
// validated the other metadata fields, and a migration does not change them.
Value build_validation_input(Value object, const std::string& api_version) {
  const Value metadata = std::exchange(object.ensure("metadata"), Value::map());
  for (const char* field : {"name", "namespace", "annotations"}) {
    if (const Value* value = metadata.find(field)) object.ensure("metadata").ensure(field) = *value;
  }
  object.ensure("apiVersion") = api_version;
  return object;
}

// The API server has accepted the CRD, so a CEL validation rule that crdsmith cannot compile uses a
// newer CEL library.
FieldErrorList remove_warnings_and_compile_errors(FieldErrorList errors) {
  std::erase_if(errors, [](const validation::FieldError& error) {
    return error.is_warning || error.code == validation::FieldError::Code::RuleCompileError;
  });
  return errors;
}

}  // namespace

Path parse_error_field(std::string_view field) {
  Path path;
  for (const std::string& part : split_nonempty_parts(replace_all(field, "[", ".["), '.')) {
    path.push_step(part.starts_with('[') ? Path::Step(Path::Wildcard()) : Path::Step(part));
  }
  return path;
}

FieldErrorList validate_as_new_object(const validation::Validator& validator, Value object,
                                      const std::string& api_version) {
  object = build_validation_input(std::move(object), api_version);
  return remove_warnings_and_compile_errors(
      validator.admit(object, nullptr,
                      {.fields = validation::FieldValidation::Ignore,
                       .status = validation::StatusWrite::Validated}));
}

ValidityCheck::ValidityCheck(const schema::Crd& crd, std::string version, Options options)
    : version_(std::move(version)),
      api_version_(crd.get_api_version(version_)),
      options_(options),
      validator_(crd, version_, options.kubernetes_version),
      validator_without_defaults_(copy_without_defaults(crd), version_,
                                  options.kubernetes_version) {}

// The API server applies this version's defaults to the request body, but not to an old object that
// is stored in another version. A value to which a default is added therefore counts as changed,
// and its errors are not ratcheted.
FieldErrorList ValidityCheck::validate_update(const Value& object) const {
  const Value old_object = build_validation_input(object, api_version_);
  Value new_object = old_object;
  schema::apply_defaults(new_object, validator_.get_schema());
  return remove_warnings_and_compile_errors(validator_without_defaults_.admit(
      new_object, &old_object, {.fields = validation::FieldValidation::Ignore}));
}

Result<ErrorResponse> ValidityCheck::check_object(ObjectReview& review) {
  if (!review.rewrite) return std::nullopt;
  std::set<std::string> reported;
  const auto add_findings = [&](const FieldErrorList& errors, Finding::Kind kind,
                                std::string_view consequence) {
    for (const validation::FieldError& error : errors) {
      // This error follows other errors, and reports only that the CEL validation rules were
      // skipped.
      if (error.code == validation::FieldError::Code::RulesSkipped) continue;
      if (!reported.insert(error.field + error.message).second) continue;
      review.findings.add({kind, review.name, parse_error_field(error.field),
                           fmt::format("{} {}: {}", version_, consequence, error.message)});
    }
  };
  if (review.will_write) {
    const FieldErrorList errors = validate_update(review.rewrite->object);
    review.needs_dry_run |= options_.can_dry_run && !errors.empty();
    if (!options_.can_dry_run) add_findings(errors, Finding::Kind::Failure, "rejects every update");
  }
  if (options_.reports_invalid) {
    add_findings(validate_as_new_object(validator_, review.rewrite->object, api_version_),
                 Finding::Kind::Invalid, "does not accept it");
  }
  return std::nullopt;
}

}  // namespace crdsmith::rollout
