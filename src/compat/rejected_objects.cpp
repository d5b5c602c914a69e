#include "compat/rejected_objects.hpp"

#include <algorithm>

#include "compat/diff/api_diff.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::compat {
namespace {

using validation::Validator;
using Predicate = std::function<bool(const Value& object)>;

// Returns the field paths and messages of the errors from creating `object`, including its status.
std::set<std::string> get_errors(const Validator& validator, Value object) {
  std::set<std::string> errors;
  for (const validation::FieldError& error :
       validator.admit(object, nullptr,
                       {validation::FieldValidation::Ignore, validation::StatusWrite::Validated})) {
    if (!error.is_warning) errors.insert(validation::format_with_field(error));
  }
  return errors;
}

Predicate make_already_counted_predicate(std::span<const Finding> reported,
                                         const std::string& version) {
  std::vector<Predicate> predicates;
  for (const Finding& finding : reported) {
    // A rejection finding with `is_harmless` must not suppress the finding that an existing object
    // is rejected.
    if (finding.version == version && finding.affects &&
        ((finding.kind == FindingClass::Rejects && !finding.is_harmless) ||
         finding.kind == FindingClass::Unknown))
      predicates.push_back(finding.affects);
  }
  return [predicates](const Value& object) {
    return std::ranges::any_of(predicates, [&](const Predicate& hits) { return hits(object); });
  };
}

}  // namespace

std::vector<Finding> make_rejection_findings(const schema::Crd& old_crd, const schema::Crd& new_crd,
                                             std::span<const Finding> reported,
                                             const ConvertObject& convert,
                                             k8s::KubernetesVersion kubernetes_version) {
  if (equals_ignoring_descriptions(old_crd.get_spec(), new_crd.get_spec())) return {};
  std::vector<Finding> findings;
  const auto add_finding = [&](const std::string& version, std::string message, bool is_harmless,
                               Predicate hits) {
    findings.push_back({.crd = old_crd.get_name(),
                        .version = version,
                        .kind = FindingClass::Rejects,
                        .message = std::move(message),
                        .is_harmless = is_harmless,
                        .affects = std::move(hits)});
  };
  for (const std::string& version : new_crd.get_served_versions()) {
    const Validator new_validator(new_crd, version, kubernetes_version);
    const std::optional<Validator> old_validator =
        old_crd.is_served(version) ? std::optional(Validator(old_crd, version, kubernetes_version))
                                   : std::nullopt;
    const Predicate is_counted = make_already_counted_predicate(reported, version);
    // Returns whether `object` has a new error, or `std::nullopt` if it is valid or already
    // counted.
    const auto has_new_error = [=](const Value& object) -> std::optional<bool> {
      const std::set<std::string> errors = get_errors(new_validator, object);
      if (errors.empty() || is_counted(object)) return std::nullopt;
      return !old_validator || !std::ranges::includes(get_errors(*old_validator, object), errors);
    };
    add_finding(version, "the new CRD refuses these objects", false,
                [=](const Value& object) { return has_new_error(object) == true; });
    if (old_validator) {
      add_finding(version, "the new CRD refuses these objects, as the old one does", true,
                  [=](const Value& object) { return has_new_error(object) == false; });
      continue;
    }
    for (const std::string& old_version : old_crd.get_served_versions()) {
      add_finding(old_version, "the new version " + version + " refuses these objects", false,
                  [=](Value object) {
                    return convert(object, version) && !get_errors(new_validator, object).empty();
                  });
    }
  }
  return findings;
}

}  // namespace crdsmith::compat
