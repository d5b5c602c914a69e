#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "rollout/dependents/reference_move.hpp"

namespace crdsmith::rollout {

// The dependents that one ReferenceMove changes.
struct DependentCounts {
  std::size_t dependent_count = 0;
  std::map<std::string, std::size_t> references_by_version;
  std::set<std::string> types;
  Findings failures;
};

// Keyed by the name of the CRD that the ownerReferences refer to.
using DependentsByCrd = std::map<std::string, DependentCounts>;

// Finds dependents by listing the metadata of every type, for any number of CRDs at once, and
// changes their ownerReferences. Thread-safe.
class DependentScanner {
 public:
  // Skips inaccessible types, unless `is_required` is true or RunOptions::dependent_types lists the
  // types explicitly.
  DependentScanner(RolloutContext& context, bool is_required);

  // Counts the dependents that `moves` affect. Read-only.
  Result<DependentsByCrd> count_dependents(std::span<const ReferenceMove> moves);

  // Like `count_dependents`, and also checks permissions and sends dry runs. `migrated_crds` are
  // those that the run migrates. `unowned_types` are not listed, because the caller has verified
  // that they have no ownerReferences.
  Result<DependentsByCrd> check_dependents(std::span<const ReferenceMove> moves,
                                           const std::vector<std::string>& migrated_crds,
                                           const std::vector<std::string>& unowned_types);

  enum class Types : std::uint8_t {
    Known,  // The types in which an earlier scan found an ownerReference to any version.
    All,
  };

  // Applies `moves` in repeated passes until one changes no dependent, since controllers may add
  // ownerReferences meanwhile.
  Result<DependentsByCrd> update_dependents(std::span<const ReferenceMove> moves, Types types);

  // Returns the reason for each skipped type.
  std::map<std::string, std::string> get_skipped_types() const;

 private:
  class Pass;
  enum class Mode : std::uint8_t { Count, Check, Update };

  Result<DependentsByCrd> run_scan_pass(std::span<const ReferenceMove> moves, Mode mode,
                                        Types types,
                                        const std::vector<std::string>& migrated_crds = {},
                                        const std::vector<std::string>& unowned_types = {});

  RolloutContext& context_;
  const bool is_required_;
  mutable std::mutex mutex_;
  std::set<std::string> known_types_;
  std::map<std::string, std::string> skipped_types_;
};

// Formats the type names in `reasons_by_type`, grouped by reason.
std::string describe_skipped_types(const std::map<std::string, std::string>& reasons_by_type);

}  // namespace crdsmith::rollout
