#include "compat/solver/solver.hpp"

#include <algorithm>
#include <unordered_set>

namespace crdsmith::compat {
namespace {

using Op = Formula::Op;

constexpr std::size_t kMaxSolverSteps = 3'000'000;
constexpr std::size_t kMaxVariables = 5000;  // Bounds the recursion depth.

void collect_variables(const Formula& formula, std::unordered_set<const void*>& seen,
                       std::set<std::size_t>& indexes) {
  if (formula.get_operator() == Op::Atom) {
    indexes.insert(formula.get_atom().first->index);
    if (formula.get_atom().second != nullptr) indexes.insert(formula.get_atom().second->index);
  } else if (seen.insert(&formula.get_operands()).second) {
    for (const Formula& part : formula.get_operands()) collect_variables(part, seen, indexes);
  }
}

}  // namespace

Solver::Solver(std::deque<Variable>& variables, std::span<const Formula> constraints,
               const BoundaryValues& hints)
    : variables_(variables), hints_(hints), constraints_(variables.size()) {
  for (const Formula& constraint : constraints) add_constraint(constraint);
}

void Solver::add_constraint(const Formula& constraint) {
  if (constraint.is_false()) is_contradictory_ = true;
  if (constraint.get_operator() == Op::All) {
    for (const Formula& part : constraint.get_operands()) add_constraint(part);
    return;
  }
  std::unordered_set<const void*> seen;
  std::set<std::size_t> indexes;
  collect_variables(constraint, seen, indexes);
  for (const std::size_t index : indexes) constraints_[index].push_back(constraint);
}

// Keeps the first sample of each equivalence class, or all samples if `variable` is varied.
void Solver::generate_domain(Variable& variable) {
  Samples all = variable.schema == nullptr
                    ? Samples{{{false}, {true}}}
                    : sampling::generate_samples(*variable.schema, variable.boundaries,
                                                 variable.is_varied ? hints_ : BoundaryValues());
  Samples& kept = variable.samples.emplace(Samples{.are_complete = all.are_complete});
  std::set<std::vector<bool>> seen;
  for (Sample& candidate : all.values) {
    std::vector<bool> results;
    results.reserve(variable.atoms.size());
    for (const Atom* atom : variable.atoms)
      results.push_back(atom->predicate(candidate, candidate));
    if (!seen.insert(results).second && !variable.is_varied) continue;
    for (std::size_t i = 0; i < results.size(); ++i)
      variable.atoms[i]->results.push_back(results[i]);
    kept.values.push_back(std::move(candidate));
  }
}

Solver::Outcome Solver::solve(std::mt19937* random_engine) {
  if (is_contradictory_) return Outcome::Unsatisfiable;
  if (variables_.size() > kMaxVariables) return Outcome::Undecided;
  for (Variable& variable : variables_) variable.assigned_sample = nullptr;
  random_engine_ = random_engine;
  steps_ = 0;
  if (ConflictSet conflicts; assign_variables(0, conflicts)) return Outcome::Satisfiable;
  return has_incomplete_domain_ || steps_ > kMaxSolverSteps ? Outcome::Undecided
                                                            : Outcome::Unsatisfiable;
}

bool Solver::assign_variables(std::size_t index, ConflictSet& conflicts) {
  if (index == variables_.size()) return true;
  Variable& variable = variables_[index];
  if (variable.condition != nullptr && !variable.condition->assigned_sample->value.is_true())
    return assign_variables(index + 1, conflicts);
  if (!variable.samples) generate_domain(variable);
  const Samples& samples = *variable.samples;  // NOLINT(bugprone-unchecked-optional-access)
  const std::size_t count = samples.values.size();
  const bool is_shuffled =
      random_engine_ != nullptr && variable.is_varied && count > 0 && (*random_engine_)() % 4 != 0;
  const std::size_t first = is_shuffled ? (*random_engine_)() % count : 0;
  ConflictSet accumulated_conflicts;
  for (std::size_t i = 0; i < count && steps_ <= kMaxSolverSteps; ++i) {
    variable.assigned_sample = &samples.values[(first + i) % count];
    ConflictSet branch_conflicts;
    if (!is_violated(index, branch_conflicts) && assign_variables(index + 1, branch_conflicts))
      return true;
    variable.assigned_sample = nullptr;
    if (branch_conflicts.erase(index) == 0) {
      conflicts = std::move(branch_conflicts);
      return false;
    }
    accumulated_conflicts.merge(branch_conflicts);
  }
  has_incomplete_domain_ = has_incomplete_domain_ || !samples.are_complete;
  if (variable.condition != nullptr) accumulated_conflicts.insert(variable.condition->index);
  conflicts = std::move(accumulated_conflicts);
  return false;
}

bool Solver::is_violated(std::size_t index, ConflictSet& conflicts) {
  for (const Formula& constraint : constraints_[index]) {
    if (evaluate_formula(constraint) != false) continue;
    collect_conflicts(constraint, false, conflicts);
    return true;
  }
  return false;
}

std::optional<bool> Solver::evaluate_formula(const Formula& formula) {
  if (++steps_ > kMaxSolverSteps) return false;
  switch (formula.get_operator()) {
    case Op::Atom: {
      const Atom& atom = formula.get_atom();
      const Sample* first = atom.first->assigned_sample;
      const std::optional<Samples>& samples = atom.first->samples;
      if (first == nullptr || !samples) return std::nullopt;
      if (atom.second == nullptr)
        return atom.results[static_cast<std::size_t>(first - samples->values.data())];
      if (atom.second->assigned_sample == nullptr) return std::nullopt;
      return atom.predicate(*first, *atom.second->assigned_sample);
    }
    case Op::Not:
      return evaluate_formula(formula.get_operands().front()).transform(std::logical_not());
    case Op::All:
    case Op::Any: {
      const bool short_circuit_value = formula.get_operator() == Op::Any;
      std::optional<bool> result = !short_circuit_value;
      for (const Formula& part : formula.get_operands()) {
        const std::optional<bool> result_value = evaluate_formula(part);
        if (result_value == short_circuit_value) return short_circuit_value;
        if (!result_value) result.reset();
      }
      return result;
    }
    case Op::AtMost: {
      std::int64_t min_true_count = 0;
      std::int64_t max_true_count = 0;
      for (const Formula& part : formula.get_operands()) {
        const std::optional<bool> result_value = evaluate_formula(part);
        min_true_count += result_value == true ? 1 : 0;
        max_true_count += result_value != false ? 1 : 0;
      }
      if (min_true_count <= formula.get_limit() && max_true_count > formula.get_limit())
        return std::nullopt;
      return max_true_count <= formula.get_limit();
    }
    default:
      return !formula.is_false();
  }
}

void Solver::collect_conflicts(const Formula& formula, bool result_value, ConflictSet& conflicts) {
  if (steps_ > kMaxSolverSteps) return;
  if (formula.get_operator() == Op::Atom) {
    conflicts.insert(formula.get_atom().first->index);
    if (formula.get_atom().second != nullptr) conflicts.insert(formula.get_atom().second->index);
    return;
  }
  const bool expected = formula.get_operator() == Op::Not || formula.get_operator() == Op::AtMost
                            ? !result_value
                            : result_value;
  const bool is_one_operand_sufficient =
      formula.get_operator() == (result_value ? Op::Any : Op::All);
  for (const Formula& part : formula.get_operands()) {
    if (evaluate_formula(part) != expected) continue;
    collect_conflicts(part, expected, conflicts);
    if (is_one_operand_sufficient) return;
  }
}

}  // namespace crdsmith::compat
