#include "compat/diff/installation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "base/thread_pool.hpp"

#include "compat/diff/api_diff.hpp"
#include "validation/cost/cost_check.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/version_groups.hpp"

namespace crdsmith::compat {
namespace {

using schema::Manifest;
using validation::FieldError;

struct ValidatedCrd {
  const Manifest* manifest = nullptr;
  validation::FieldErrorList errors;
};

Result<> check_keyword_types(const ValidatedCrd& crd) {
  for (const FieldError& error : crd.errors) {
    if (error.reason != FieldError::Reason::TypeInvalid &&
        (error.reason != FieldError::Reason::NotSupported || !error.field.ends_with(".type")))
      continue;
    return make_bad_input_error(
        fmt::format("{}: {}", format_location(crd.manifest->file, error.position),
                    validation::format_first_line(error)),
        "crdsmith validate lists all that is wrong with a CRD");
  }
  return {};
}

// Whether an unknown field is an error depends on the client.
bool blocks_installation(const FieldError& error) {
  return !error.is_warning && error.reason != FieldError::Reason::UnknownField;
}

// The field path of a schema error starts with the index of its version, which can change.
bool is_same_error(const FieldError& first, const FieldError& second) {
  const auto get_schema_field = [](const FieldError& error) {
    const std::size_t start = error.field.find("openAPIV3Schema");
    return error.field.substr(start == std::string::npos ? 0 : start);
  };
  return first.reason == second.reason && get_schema_field(first) == get_schema_field(second) &&
         (first.reason == FieldError::Reason::TooLong || first.message == second.message);
}

// Removes the errors that the API server allows in an update of `old_crd`.
void remove_allowed_errors(ValidatedCrd& new_crd, const ValidatedCrd& old_crd) {
  validation::cost::remove_waived_errors(new_crd.errors, new_crd.manifest->crd.get_document(),
                                         old_crd.manifest->crd.get_document());
  std::erase_if(new_crd.errors, [&](const FieldError& error) {
    return error.code != FieldError::Code::ExpressionCostExceeded &&
           error.code != FieldError::Code::SchemaCostExceeded &&
           std::ranges::any_of(old_crd.errors, std::bind_front(is_same_error, std::cref(error)));
  });
}

std::string format_rejection_message(const FieldError& error) {
  return "the API server would refuse the new CRD: " + validation::format_first_line(error);
}

// Sets `other_messages` in each of `findings`. `errors[i]` is the error of `findings[i]`.
void add_alternative_messages(std::span<Finding> findings, const validation::FieldErrorList& errors,
                              const schema::Crd& crd) {
  if (findings.empty()) return;
  for (const k8s::KubernetesVersion version : k8s::kSupportedVersions.get_versions()) {
    for (const FieldError& other : validation::check_crd(crd, version)) {
      for (std::size_t index = 0; index < findings.size(); ++index) {
        if (other.field == errors[index].field && other.code == errors[index].code)
          findings[index].other_messages.push_back(format_rejection_message(other));
      }
    }
  }
}

// The API server skips the estimated cost limit only for an unchanged schema, so even a changed
// description requires the check.
bool needs_installation_check(const schema::Crd& old_crd, const schema::Crd& new_crd) {
  return !equals_ignoring_descriptions(old_crd.get_spec(), new_crd.get_spec()) ||
         (validation::has_validation_rules(new_crd) && old_crd.get_spec() != new_crd.get_spec());
}

// `old_manifest` is null for an added CRD.
Result<std::vector<Finding>> check_manifest(const Manifest* old_manifest,
                                            const Manifest& new_manifest,
                                            k8s::KubernetesVersionRange kubernetes_versions) {
  std::vector<Finding> findings;
  validation::FieldErrorList errors;
  for (const k8s::KubernetesVersion version : kubernetes_versions.get_versions()) {
    std::array<ValidatedCrd, 2> crds = {{{old_manifest}, {&new_manifest}}};
    for_each_index(crds.size(), get_core_count(), [&](std::size_t index) {
      ValidatedCrd& crd = crds.at(index);
      if (crd.manifest != nullptr) crd.errors = validation::check_crd(crd.manifest->crd, version);
    });
    auto& [old_crd, new_crd] = crds;
    if (old_manifest != nullptr) {
      TRY(check_keyword_types(old_crd));
      TRY(check_keyword_types(new_crd));
      remove_allowed_errors(new_crd, old_crd);
    }
    // A CRD without a file was read from the cluster, so it is already installed.
    if (new_manifest.file.empty()) break;
    for (const FieldError& error : new_crd.errors) {
      if (!blocks_installation(error)) continue;
      errors.push_back(error);
      findings.push_back({.crd = new_manifest.crd.get_name(),
                          .kind = FindingClass::Api,
                          .message = format_rejection_message(error),
                          .hint = error.hint});
      set_finding_versions({&findings.back(), 1}, {version, version}, kubernetes_versions);
    }
  }
  add_alternative_messages(findings, errors, new_manifest.crd);
  return findings;
}

}  // namespace

Result<std::vector<Finding>> check_installation(std::span<const Manifest> old_crds,
                                                std::span<const Manifest> new_crds,
                                                k8s::KubernetesVersionRange kubernetes_versions) {
  std::map<std::string_view, const Manifest*> old_by_name;
  for (const Manifest& manifest : old_crds) old_by_name[manifest.crd.get_name()] = &manifest;
  std::vector<Result<std::vector<Finding>>> results(new_crds.size());
  for_each_index(new_crds.size(), get_core_count(), [&](std::size_t index) {
    const Manifest& manifest = new_crds[index];
    const auto entry = old_by_name.find(manifest.crd.get_name());
    const Manifest* old_manifest = entry != old_by_name.end() ? entry->second : nullptr;
    if (old_manifest == nullptr || needs_installation_check(old_manifest->crd, manifest.crd))
      results[index] = check_manifest(old_manifest, manifest, kubernetes_versions);
  });
  std::vector<Finding> findings;
  for (auto& result : results) findings.append_range(TRY(std::move(result)));
  return findings;
}

}  // namespace crdsmith::compat
