#include "rules/resolve/spec_validator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "schema/coerce.hpp"
#include "schema/structural_check.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::rules {
namespace {

using validation::FieldError;
using validation::FieldErrorList;

// Compares `field` and `sensitive` only up to the first index or map key, because the API server
// has two syntaxes for those path steps.
bool may_overlap_sensitive_path(std::string_view field, const Path& sensitive) {
  const std::string text = sensitive.to_string();
  const std::string_view prefix = std::string_view(text).substr(0, text.find('['));
  return field.starts_with(prefix) || prefix.starts_with(field);
}

}  // namespace

SpecValidator::SpecValidator(std::shared_ptr<const schema::Schema> root) : root_(std::move(root)) {
  for (const k8s::KubernetesVersion release : k8s::kSupportedVersions.get_versions())
    validators_.try_emplace(release, release);
}

FieldErrorList SpecValidator::find_errors(const Value& object, const Value* stored_spec,
                                          k8s::KubernetesVersionRange kubernetes_versions) const {
  return validation::collect_labeled_errors(
      kubernetes_versions, [&](k8s::KubernetesVersion release) {
        return find_release_errors(validators_.at(release), object, stored_spec);
      });
}

FieldErrorList SpecValidator::find_release_errors(const validation::ValueValidator& validator,
                                                  const Value& object,
                                                  const Value* stored_spec) const {
  // Defaulting requires a copy of `object`, which is skipped for a valid object with no unapplied
  // defaults.
  if (!schema::has_unapplied_defaults(object, *root_) &&
      find_defaulted_errors(validator, object, nullptr).empty())
    return {};
  Value defaulted = object;
  schema::apply_defaults(defaulted, *root_);
  if (stored_spec == nullptr) return find_defaulted_errors(validator, defaulted, nullptr);
  Value stored = defaulted;
  stored.ensure("spec") = *stored_spec;
  schema::apply_defaults(stored, *root_);
  FieldErrorList errors = find_defaulted_errors(validator, defaulted, &stored["spec"]);

  // The server ratchets a CEL validation rule only if the value that it is declared on is
  // unchanged.
  std::set<std::pair<std::string, std::string>> ratcheted;
  for (const FieldError& error : validator.check_rules(defaulted, *root_, {}, &stored)) {
    if (error.is_warning) ratcheted.emplace(error.field, error.message);
  }
  std::erase_if(errors, [&](const FieldError& error) {
    return ratcheted.contains({error.field, error.message});
  });
  return errors;
}

FieldErrorList SpecValidator::find_defaulted_errors(const validation::ValueValidator& validator,
                                                    const Value& object,
                                                    const Value* stored_spec) const {
  const schema::Schema* spec_schema = root_->find_member("spec");
  if (spec_schema == nullptr) return {};
  FieldErrorList errors =
      validator.check_constraints(object["spec"], *spec_schema, "spec", stored_spec);
  std::erase_if(errors, [](const FieldError& error) { return error.is_warning; });
  if (!errors.empty()) return errors;
  errors = validator.check_rules(object, *root_);
  std::erase_if(errors, [](const FieldError& error) { return error.field.starts_with("status"); });
  return errors;
}

Error make_invalid_spec_error(const FieldErrorList& errors, std::span<const Path> sensitive) {
  std::vector<std::string> causes;
  for (const FieldError& error : errors) {
    const bool is_sensitive = std::ranges::any_of(
        sensitive, [&](const Path& path) { return may_overlap_sensitive_path(error.field, path); });
    causes.push_back(is_sensitive ? fmt::format("{}: Invalid value: (sensitive)",
                                                error.field.empty() ? "<root>" : error.field)
                                  : validation::format_with_field(error));
  }
  return {Error::Kind::Refused, "the desired spec is invalid: " + join_strings(causes, "; "),
          "set a valid value in the object so that it is enforced, or correct the live state"};
}

}  // namespace crdsmith::rules
