#include "rollout/release_rejections.hpp"

#include <algorithm>
#include <mutex>

#include "k8s/object_meta.hpp"
#include "registry/crd_errors.hpp"
#include "rollout/preflight/snapshot_scan.hpp"
#include "rollout/preflight/validity_check.hpp"
#include "validation/version_errors.hpp"
#include "validation/version_groups.hpp"

namespace crdsmith::rollout {
namespace {

using Effect = ReleaseRejection::Effect;

// Adds `rejection`, whose `kubernetes_versions` is empty, to `rejections` for `version`. If an
// equal rejection exists, appends `version` to that rejection instead.
void add_rejection(std::vector<ReleaseRejection>& rejections, ReleaseRejection rejection,
                   k8s::KubernetesVersion version) {
  auto match = std::ranges::find_if(rejections, [&](ReleaseRejection other) {
    other.kubernetes_versions.clear();
    return other == rejection;
  });
  if (match == rejections.end()) match = rejections.insert(match, std::move(rejection));
  if (!std::ranges::contains(match->kubernetes_versions, version))
    match->kubernetes_versions.push_back(version);
}

// Returns the served versions of `crd`, omitting each version whose validation is identical to that
// of an earlier version.
std::vector<std::string> list_distinct_versions(const schema::Crd& crd) {
  std::vector<std::string> versions = {crd.get_working_version()};
  for (const std::string& version : crd.get_served_versions()) {
    const auto is_equivalent = [&](const std::string& other) {
      return other == version || (!crd.has_conversion_webhook() &&
                                  crd.get_openapi_schema(other) == crd.get_openapi_schema(version));
    };
    if (std::ranges::none_of(versions, is_equivalent)) versions.push_back(version);
  }
  return versions;
}

// Replaces each "[12]" in `text` with "[*]".
std::string replace_list_indexes(std::string text) {
  for (std::size_t start = text.find('['); start != std::string::npos;
       start = text.find('[', start)) {
    const std::size_t end = text.find_first_not_of("0123456789", ++start);
    if (end != std::string::npos && end > start && text[end] == ']')
      text.replace(start, end - start, "*");
  }
  return text;
}

// Compares the validation results of two Kubernetes releases for the objects of one version of a
// CRD.
struct VerdictComparison {
  // Returns a Failure finding for each error that also rejects a no-op update of `object`, and an
  // Invalid finding for each other error.
  std::vector<Finding> find_new_rejections(const Value& object) const {
    const validation::FieldErrorList create_errors = find_added_errors(object, nullptr);
    if (create_errors.empty()) return {};
    const validation::FieldErrorList update_errors = find_added_errors(object, &object);
    std::vector<Finding> findings;
    const auto add_findings = [&](const validation::FieldErrorList& errors, Finding::Kind kind) {
      // An error without a field has the path in its message, by which it is grouped.

      for (const validation::FieldError& error : errors) {
        std::string message =
            error.field.empty() ? replace_list_indexes(error.message) : error.message;
        findings.emplace_back(kind, k8s::format_object_name(object), parse_error_field(error.field),
                              std::move(message));
      }
    };
    add_findings(update_errors, Finding::Kind::Failure);
    add_findings(validation::find_added_errors(update_errors, create_errors),
                 Finding::Kind::Invalid);
    return findings;
  }

  validation::FieldErrorList find_added_errors(const Value& object, const Value* old_object) const {
    const auto find_errors = [&](const validation::Validator& validator) {
      Value copy = object;
      validation::FieldErrorList errors =
          validator.admit(copy, old_object,
                          {.fields = validation::FieldValidation::Ignore,
                           .status = validation::StatusWrite::Validated});
      std::erase_if(errors, [](const validation::FieldError& error) {
        return error.is_warning || error.code == validation::FieldError::Code::RulesSkipped;
      });
      return errors;
    };
    validation::FieldErrorList errors = find_errors(target);
    if (errors.empty()) return errors;
    return validation::find_added_errors(find_errors(current), std::move(errors));
  }

  std::string version;
  k8s::KubernetesVersionRange target_versions;
  validation::Validator current;
  validation::Validator target;
  Findings totals;
};

std::vector<VerdictComparison> build_validation_comparisons(
    const schema::Crd& crd, const std::vector<std::string>& versions,
    const ReleaseComparison& releases) {
  std::vector<VerdictComparison> comparisons;
  for (const k8s::KubernetesVersionRange group :
       validation::group_equivalent_versions(releases.target_versions, {&crd, 1})) {
    if (group.contains(releases.current_version)) continue;
    for (const std::string& version : versions) {
      comparisons.push_back(
          {version, group, {crd, version, releases.current_version}, {crd, version, group.last}});
    }
  }
  return comparisons;
}

Result<> add_object_rejections(RolloutContext& context, const schema::Crd& crd,
                               const ReleaseComparison& releases,
                               std::vector<ReleaseRejection>& rejections) {
  const std::vector<std::string> versions = list_distinct_versions(crd);
  std::vector<VerdictComparison> comparisons =
      build_validation_comparisons(crd, versions, releases);
  if (comparisons.empty()) return {};
  std::mutex mutex;
  TRY(check_each_snapshot(
      ObjectReader(context, crd, versions), [&](const Snapshot& snapshot) -> Result<> {
        for (VerdictComparison& comparison : comparisons) {
          const std::vector<Finding> findings =
              comparison.find_new_rejections(*snapshot.find_version(comparison.version));
          if (findings.empty()) continue;
          const std::scoped_lock lock(mutex);
          comparison.totals.add(findings);
        }
        return {};
      }));
  for (const VerdictComparison& comparison : comparisons) {
    for (const FindingGroup& group : comparison.totals.get_groups()) {
      const ReleaseRejection rejection{.effect = group.kind == Finding::Kind::Failure
                                                     ? Effect::ObjectUpdate
                                                     : Effect::ObjectCreate,
                                       .version = comparison.version,
                                       .field = group.path.to_string(),
                                       .message = group.message,
                                       .object_count = group.object_count,
                                       .examples = group.examples};
      for (const k8s::KubernetesVersion version : comparison.target_versions.get_versions())
        add_rejection(rejections, rejection, version);
    }
  }
  return {};
}

}  // namespace

Result<std::vector<ReleaseRejection>> find_release_rejections(RolloutContext& context,
                                                              const schema::Crd& crd,
                                                              const ReleaseComparison& comparison,
                                                              bool has_objects) {
  std::vector<ReleaseRejection> rejections;
  for (const k8s::KubernetesVersion version : comparison.target_versions.get_versions()) {
    for (const validation::FieldError& error :
         registry::find_added_crd_errors(crd, comparison.current_version, version)) {
      const Effect effect = error.is_warning                       ? Effect::FieldValue
                            : registry::prevents_crd_update(error) ? Effect::CrdUpdate
                                                                   : Effect::CrdCreate;
      add_rejection(
          rejections,
          {.effect = effect, .field = error.field, .message = error.message, .hint = error.hint},
          version);
    }
  }
  if (has_objects) TRY(add_object_rejections(context, crd, comparison, rejections));
  return rejections;
}

}  // namespace crdsmith::rollout
