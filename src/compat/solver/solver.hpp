#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <random>
#include <set>
#include <span>
#include <vector>

#include "compat/solver/formula.hpp"

namespace crdsmith::compat {

// Assigns a sample to each variable so that all constraints are true, using conflict-directed
// backjumping.
class Solver {
 public:
  enum class Outcome : std::uint8_t { Satisfiable, Unsatisfiable, Undecided };

  // The domains of varied variables also include `hints`.
  Solver(std::deque<Variable>& variables, std::span<const Formula> constraints,
         const BoundaryValues& hints);

  // With `random_engine`, each call tries the samples of varied variables in a different order.
  Outcome solve(std::mt19937* random_engine = nullptr);

 private:
  using ConflictSet = std::set<std::size_t>;

  void add_constraint(const Formula& constraint);
  void generate_domain(Variable& variable);
  bool assign_variables(std::size_t index, ConflictSet& conflicts);
  bool is_violated(std::size_t index, ConflictSet& conflicts);
  // Returns `std::nullopt` if the result depends on an unassigned variable.
  std::optional<bool> evaluate_formula(const Formula& formula);
  void collect_conflicts(const Formula& formula, bool result_value, ConflictSet& conflicts);

  std::deque<Variable>& variables_;
  const BoundaryValues& hints_;
  // The constraints, indexed by the variables that they use.
  std::vector<std::vector<Formula>> constraints_;
  bool is_contradictory_ = false;
  std::mt19937* random_engine_ = nullptr;
  std::size_t steps_ = 0;
  bool has_incomplete_domain_ = false;
};

}  // namespace crdsmith::compat
