#include "validation/cost/bound_search.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "cel/cost/size.hpp"

// The search starts with the smallest bounds, and increases each bound in turn to the next value of
// kRoundValues while the cost estimates are within their limits. The costs are estimated for every
// accepted set of bounds.
namespace crdsmith::validation::cost {
namespace {

using schema::Schema;

constexpr auto kRoundValues =
    std::to_array<std::uint64_t>({1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10'000,
                                  20'000, 50'000, 100'000, 200'000, 500'000});
// At each level, maxLength is ten times maxItems.
constexpr std::size_t kItemLevelOffset = 3;
// The level with maxLength 500 and maxItems 50, which are sufficient for a DNS name and for most
// lists.
constexpr std::size_t kUsefulLevel = 8;
constexpr std::size_t kLastLevel = kRoundValues.size() + kItemLevelOffset;
// Limits the search time for very large expressions. A search that reaches this limit proposes
// smaller bounds.
constexpr std::size_t kMaxSizeLookupCount = 500'000;

struct BoundCandidate {
  const Schema* node = nullptr;
  std::optional<std::uint64_t> declared_bound;
  std::optional<std::uint64_t> proposed_bound;
  bool can_rise = true;
  std::vector<std::size_t> dependents;  // Indexes of expressions.
};

class BoundSearch {
 public:
  BoundSearch(std::span<const ExpressionCost> expressions, const NodeIndex& index,
              k8s::KubernetesVersion version)
      : index_(index), sizes_(version), expressions_(std::from_range, expressions) {}

  BoundProposal compute_bound_proposal() && {
    select_candidates();
    const std::size_t first_level = find_first_level();
    set_common_level(first_level);
    for (const ExpressionCost& expression : expressions_)
      must_fit_.push_back(expression.get_total() <= kExpressionCostLimit);
    // The sum may exceed kSchemaCostLimit because of expressions that exceed kExpressionCostLimit
    // with any bounds.
    sums_all_ = sum_costs(expressions_) <= kSchemaCostLimit;
    limits_sum_ = sum_constrained_costs() <= kSchemaCostLimit;

    increase_bounds(first_level, kUsefulLevel);
    for (BoundCandidate& candidate : candidates_) {
      if (candidate.declared_bound) try_set_bound(candidate, std::nullopt);
    }
    increase_bounds(kUsefulLevel, kLastLevel);
    for (BoundCandidate& candidate : candidates_) try_set_bound(candidate, std::nullopt);

    BoundProposal proposal{.expressions = std::move(expressions_)};
    for (const BoundCandidate& candidate : candidates_) {
      if (candidate.proposed_bound)
        proposal.bounds.emplace_back(candidate.node, *candidate.proposed_bound);
    }
    return proposal;
  }

 private:
  // Selects the nodes of the expressions that exceed kExpressionCostLimit. If the sum of the costs
  // exceeds kSchemaCostLimit, also selects the nodes of the most expensive expressions, until the
  // remaining expressions cost at most half of kSchemaCostLimit.
  void select_candidates() {
    std::vector<std::size_t> by_cost(expressions_.size());
    std::ranges::iota(by_cost, 0);
    std::ranges::stable_sort(by_cost, {},
                             [&](std::size_t it) { return expressions_[it].get_total(); });
    std::vector<bool> is_selected(expressions_.size());
    std::uint64_t cheaper_sum = 0;
    const bool exceeds_sum = sum_costs(expressions_) > kSchemaCostLimit;
    for (const std::size_t it : by_cost) {
      const std::uint64_t total = expressions_[it].get_total();
      cheaper_sum = cel::cost::add_saturated(cheaper_sum, total);
      is_selected[it] =
          total > kExpressionCostLimit || (exceeds_sum && cheaper_sum > kSchemaCostLimit / 2);
    }
    std::map<const Schema*, std::vector<std::size_t>> dependents;
    for (std::size_t it = 0; it < expressions_.size(); ++it) {
      for (const Schema* node : expressions_[it].get_dependencies()) dependents[node].push_back(it);
    }
    for (std::size_t it = 0; it < expressions_.size(); ++it) {
      if (!is_selected[it]) continue;
      for (const Schema* node : index_.get_boundable_nodes(expressions_[it])) {
        if (auto entry = dependents.extract(node)) {
          candidates_.push_back({.node = node,
                                 .declared_bound = sizes_.get_bound(*node),
                                 .dependents = std::move(entry.mapped())});
        }
      }
    }
  }

  // Returns `std::nullopt` if the bound at `level` is no lower than the declared one.
  std::optional<std::uint64_t> get_level_bound(const BoundCandidate& candidate,
                                               std::size_t level) const {
    const IndexedNode& node = index_.get_node(*candidate.node);
    if (node.bound_keyword != "maxLength") level -= std::min(level, kItemLevelOffset);
    if (level >= kRoundValues.size()) return std::nullopt;
    const std::uint64_t bound = std::max(kRoundValues.at(level), node.min_bound);
    if (candidate.declared_bound && bound >= *candidate.declared_bound) return std::nullopt;
    return bound;
  }

  void set_bound(BoundCandidate& candidate, std::optional<std::uint64_t> bound) {
    candidate.proposed_bound = bound;
    sizes_.override_bound(*candidate.node, bound);
  }

  void set_common_level(std::size_t level) {
    for (BoundCandidate& candidate : candidates_)
      set_bound(candidate, get_level_bound(candidate, level));
    for (ExpressionCost& expression : expressions_) expression.update_estimate(sizes_);
  }

  // Returns level 0, unless more expressions are within kExpressionCostLimit at kUsefulLevel: the
  // estimate for `slice(5, n)` overflows if the list has fewer than 5 items.
  std::size_t find_first_level() {
    const auto count_fitting = [&](std::size_t level) {
      set_common_level(level);
      return std::ranges::count_if(expressions_, [](const ExpressionCost& expression) {
        return expression.get_total() <= kExpressionCostLimit;
      });
    };
    return count_fitting(kUsefulLevel) > count_fitting(0) ? kUsefulLevel : 0;
  }

  std::uint64_t sum_constrained_costs() const {
    std::uint64_t sum = 0;
    for (std::size_t it = 0; it < expressions_.size(); ++it) {
      if (sums_all_ || must_fit_[it])
        sum = cel::cost::add_saturated(sum, expressions_[it].get_total());
    }
    return sum;
  }

  // Updates the cost estimates of `candidate.dependents`. Returns whether those estimates and the
  // sum of the costs are within their limits.
  bool update_dependents(const BoundCandidate& candidate) {
    bool fits = true;
    for (const std::size_t it : candidate.dependents) {
      expressions_[it].update_estimate(sizes_);
      size_lookup_count_ += 1 + expressions_[it].evaluation.sized_nodes.size();
      fits &= !must_fit_[it] || expressions_[it].get_total() <= kExpressionCostLimit;
    }
    return fits && (!limits_sum_ || sum_constrained_costs() <= kSchemaCostLimit);
  }

  // Sets the proposed bound of `candidate` to `bound` if the resulting cost estimates are within
  // their limits. Returns whether the bound was set.
  bool try_set_bound(BoundCandidate& candidate, std::optional<std::uint64_t> bound) {
    const std::optional<std::uint64_t> previous_bound = candidate.proposed_bound;
    if (bound == previous_bound) return true;
    if (size_lookup_count_ > kMaxSizeLookupCount) return false;
    set_bound(candidate, bound);
    if (update_dependents(candidate)) return true;
    set_bound(candidate, previous_bound);
    update_dependents(candidate);
    return false;
  }

  void increase_bounds(std::size_t from_level, std::size_t to_level) {
    for (std::size_t level = from_level + 1; level <= to_level; ++level) {
      for (BoundCandidate& candidate : candidates_) {
        if (!candidate.proposed_bound || !candidate.can_rise) continue;
        candidate.can_rise = try_set_bound(candidate, get_level_bound(candidate, level));
        // The size that the API server assumes for an unbounded node may be less than the bound at
        // `level`.
        if (!candidate.can_rise) try_set_bound(candidate, std::nullopt);
      }
    }
  }

  const NodeIndex& index_;
  cel::cost::SchemaSizes sizes_;
  std::vector<ExpressionCost> expressions_;
  std::vector<BoundCandidate> candidates_;
  std::vector<bool> must_fit_;  // Per expression: within the limit at the smallest bounds.
  bool sums_all_ = false;
  bool limits_sum_ = false;
  std::size_t size_lookup_count_ = 0;
};

}  // namespace

BoundProposal propose_bounds(std::span<const ExpressionCost> expressions, const NodeIndex& index,
                             k8s::KubernetesVersion version) {
  return BoundSearch(expressions, index, version).compute_bound_proposal();
}

}  // namespace crdsmith::validation::cost
