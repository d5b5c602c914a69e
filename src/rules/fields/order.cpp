#include "rules/fields/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

namespace crdsmith::rules {
namespace {

// Describes the contradiction between `first_effects` and `second_effects`, or returns an empty
// string if the two field rules are compatible.
std::string find_contradiction(const RuleEffects& first_effects,
                               const RuleEffects& second_effects) {
  const bool same_subject = first_effects.subject->path == second_effects.subject->path;
  if (same_subject && first_effects.removes_subject && second_effects.removes_subject)
    return "is a legacy field by two rules";
  if (same_subject && first_effects.pins_subject && second_effects.removes_subject)
    return "is pinned, but is a legacy field";
  if (same_subject && first_effects.sets_default && second_effects.sets_default)
    return "has two defaults";
  if (same_subject && first_effects.sets_default && second_effects.removes_subject)
    return "has a default, but is a legacy field";
  if (first_effects.sets_default &&
      std::ranges::contains(second_effects.exclusive_fields, first_effects.subject->path,
                            &FieldRef::path))
    return "has a default, so the fields that it excludes could never be set";
  if (first_effects.removes_subject && first_effects.successor == nullptr &&
      second_effects.successor != nullptr &&
      second_effects.successor->path.starts_with(first_effects.subject->path)) {
    return "is ignored, but another field's value moves to it";
  }
  return {};
}

// Returns whether `first` must run before `second`.
bool must_precede(const RuleEffects& first, const RuleEffects& second) {
  if (second.sets_default || first.sets_default) return !first.sets_default;
  if (second.removes_subject && first.subject->path != second.subject->path &&
      first.subject->path.starts_with(second.subject->path))
    return true;
  if (first.successor == nullptr) return false;
  const auto overlaps_successor = [&](const FieldRef* read) {
    return read->path.starts_with(first.successor->path) ||
           first.successor->path.starts_with(read->path);
  };
  return overlaps_successor(second.subject) ||
         (!second.removes_subject &&
          std::ranges::any_of(second.exclusive_fields, overlaps_successor));
}

// Returns, for each field rule, the indexes of the field rules that reference one of its fields, or
// an ancestor or descendant of such a field. Only those field rules can contradict or precede it.
std::vector<std::set<std::size_t>> find_related_rules(std::span<const RuleEffects> all_effects) {
  std::multimap<Path, std::size_t> rules_by_path;
  for (std::size_t index = 0; index < all_effects.size(); ++index) {
    const RuleEffects& effects = all_effects[index];
    rules_by_path.emplace(effects.subject->path, index);
    if (effects.successor != nullptr) rules_by_path.emplace(effects.successor->path, index);
    for (const FieldRef* exclusive_field : effects.exclusive_fields)
      rules_by_path.emplace(exclusive_field->path, index);
  }
  std::vector<std::set<std::size_t>> related_rules(all_effects.size());
  for (auto outer = rules_by_path.begin(); outer != rules_by_path.end(); ++outer) {
    for (auto inner = outer; inner != rules_by_path.end() && inner->first.starts_with(outer->first);
         ++inner) {
      if (inner->second == outer->second) continue;
      related_rules[outer->second].insert(inner->second);
      related_rules[inner->second].insert(outer->second);
    }
  }
  return related_rules;
}

}  // namespace

Result<std::vector<const Rule*>> sort_rules_for_normalization(
    const std::vector<const Rule*>& rules) {
  const std::vector<RuleEffects> all_effects(std::from_range,
                                             rules | std::views::transform(&Rule::get_effects));
  const auto related_rules = find_related_rules(all_effects);
  std::vector<std::size_t> pending_counts(rules.size());
  std::set<std::pair<bool, std::size_t>> ready;  // Field rules that set defaults sort last.
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const RuleEffects& current = all_effects[index];
    for (const std::size_t other : related_rules[index]) {
      if (const std::string problem = find_contradiction(current, all_effects[other]);
          !problem.empty()) {
        return current.subject->make_error(
            fmt::format("{} {}", current.subject->to_string(), problem),
            "remove this rule, or the one at " + all_effects[other].subject->location);
      }
      if (must_precede(all_effects[other], current)) ++pending_counts[index];
    }
    if (pending_counts[index] == 0) ready.emplace(current.sets_default, index);
  }

  std::vector<const Rule*> ordered;
  while (!ready.empty()) {
    const std::size_t next = ready.extract(ready.begin()).value().second;
    ordered.push_back(rules[next]);
    for (const std::size_t other : related_rules[next]) {
      if (must_precede(all_effects[next], all_effects[other]) && --pending_counts[other] == 0)
        ready.emplace(all_effects[other].sets_default, other);
    }
  }
  for (const auto& [effects, pending_count] : std::views::zip(all_effects, pending_counts)) {
    if (pending_count > 0 && effects.successor != nullptr)
      return effects.subject->make_error("these rules move a value in a cycle",
                                         "remove one of them");
  }
  return ordered;
}

std::vector<const Rule*> sort_rules_for_decoration(const std::vector<const Rule*>& rules) {
  std::multiset<Path> successors;
  for (const Rule* rule : rules) {
    if (const FieldRef* successor = rule->get_effects().successor)
      successors.insert(successor->path);
  }
  for (const Rule* rule : rules) {
    if (rule->get_effects().removes_subject) successors.erase(rule->get_effects().subject->path);
  }
  // A successor is declared, and its descendants are decorated, before a legacy field copies its
  // schema. A parent's constraints are added before its default.
  std::multimap<std::tuple<std::ptrdiff_t, bool, bool>, const Rule*> ranked;
  for (const Rule* rule : std::views::reverse(rules)) {
    const RuleEffects effects = rule->get_effects();
    std::ptrdiff_t ancestor_count = 0;
    for (Path parent; const Path::Step& step : effects.subject->path.get_steps()) {
      ancestor_count += static_cast<std::ptrdiff_t>(successors.count(parent));
      parent.push_step(step);
    }
    ranked.emplace(std::tuple(-ancestor_count, effects.sets_default, !effects.removes_subject),
                   rule);
  }
  return {std::from_range, std::views::values(ranked)};
}

}  // namespace crdsmith::rules
