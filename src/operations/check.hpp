#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compat/baseline.hpp"
#include "operations/client_factory.hpp"
#include "rules/rule_file.hpp"

namespace crdsmith::operations {

// The sources of the objects that `compare_crds` checks, to count those that each finding affects.
struct ObjectSources {
  // `file` is empty for an object that is not from a file.
  using Visitor = std::function<void(const std::string& file, const Value& object)>;

  std::function<Result<>(const Visitor&)> for_each_object;  // May be null.
  client::ApiClient* client = nullptr;  // If not null, the cluster's objects are counted too.
};

// Returns the breaking changes from `old_crds` to `new_crds`, sorted by CRD name. `new_crds` must
// already be decorated by `rules`. Fails unless the conversion steps of `rules` cover every field.
Result<std::vector<compat::Finding>> compare_crds(
    std::span<const schema::Manifest> old_crds, std::span<const schema::Manifest> new_crds,
    const rules::RuleFiles& rules, const ObjectSources& objects,
    k8s::KubernetesVersionRange kubernetes_versions = {});

struct CheckRequest {
  // Each input is a file, a directory, "-", "git:REF:PATH" or `kClusterInput`.
  std::string old_input;
  std::string new_input;
  std::vector<std::string> object_inputs;  // May contain `kClusterInput`.
  std::vector<std::string> rule_inputs;
  std::string baseline_file;  // Empty if there is no baseline.
  bool updates_baseline = false;
  // Defaults to the cluster's release if an input is `kClusterInput`, and otherwise to the newest
  // supported release.
  std::optional<k8s::KubernetesVersionRange> kubernetes_versions;
};

struct CheckResult {
  std::vector<compat::Finding> findings;  // Excludes the findings that the baseline accepts.
  std::vector<schema::Manifest> new_crds;
  std::size_t old_crd_count = 0;
  compat::BaselineResult baseline_matches;
};

// Reads the inputs of `request`, calls `compare_crds`, and applies or updates the baseline.
Result<CheckResult> check_crds(
    const CheckRequest& request, const ClientFactory& connect,
    const NoteHandler& on_note = [](const std::string&) {});

}  // namespace crdsmith::operations
