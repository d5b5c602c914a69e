#include "rules/resolve/cel_conflicts.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "rules/lookup.hpp"
#include "rules/resolve/field_reads.hpp"
#include "schema/coerce.hpp"
#include "validation/object/compiled_rule.hpp"

namespace crdsmith::rules {
namespace {

using fieldpath::Decision;
using schema::Schema;

// Maps each live field to remove to the enforced field that it conflicts with.
using Conflicts = std::map<Path, Path>;

PathSteps get_parent(PathSteps steps) { return steps.first(steps.size() - 1); }

// Removes and returns the map member at `path`, which must exist.
Value extract_map_member(Value& root, const Path& path) {
  Value& parent = *find_value(root, get_parent(path.get_steps()));
  const auto& key = std::get<std::string>(path.get_steps().back());
  Value member = std::move(*parent.find(key));
  parent.erase(key);
  return member;
}

void insert_map_member(Value& root, const Path& path, Value member) {
  find_value(root, get_parent(path.get_steps()))
      ->ensure(std::get<std::string>(path.get_steps().back())) = std::move(member);
}

// Adds the path of each value below `value` that `pattern` matches. `path` is that of `value`.
void expand_pattern(const Value& value, PathSteps pattern, Path& path, std::set<Path>& matches) {
  if (pattern.empty()) {
    matches.insert(path);
    return;
  }
  const auto visit_child = [&](Path::Step step, const Value& child) {
    const auto scope = path.enter_step(std::move(step));
    expand_pattern(child, pattern.subspan(1), path, matches);
  };
  if (const auto* key = std::get_if<std::string>(&pattern.front())) {
    if (const Value* member = value.find(*key)) visit_child(*key, *member);
    return;
  }
  for (std::size_t index = 0; const Value& item : value.items()) visit_child(index++, item);
  for (const auto& [key, member] : value.members()) visit_child(key, member);
}

bool has_descendant_path(const std::set<Path>& paths, const Path& prefix) {
  const auto next = paths.upper_bound(prefix);
  return next != paths.end() && next->starts_with(prefix);
}

// The values of a desired spec that come from the object, not from the live state.
class EnforcedFields {
 public:
  explicit EnforcedFields(std::span<const Decision> decisions) {
    for (const Decision& decision : decisions) {
      if (decision.desired && decision.reason != Decision::Reason::Unowned)
        paths_.insert(decision.path);
    }
  }

  // Returns whether `path` equals, is a descendant of or is an ancestor of an enforced path.
  bool overlaps_path(const Path& path) const {
    Path prefix;
    for (const Path::Step& step : path.get_steps()) {
      prefix.push_step(step);
      if (paths_.contains(prefix)) return true;
    }
    return has_descendant_path(paths_, path);
  }

 private:
  std::set<Path> paths_;
};

struct PresenceRule {
  cel::Program program;
  FieldReads reads;
};

// Evaluates the CEL validation rules on a defaulted copy of the object, as the API server would.
class ConflictFinder {
 public:
  ConflictFinder(Value object, const Schema& schema, const EnforcedFields& enforced)
      : object_(std::move(object)), schema_(schema), enforced_(enforced) {
    schema::apply_defaults(object_, schema_);
  }

  Conflicts find_conflicts() && {
    visit_value(object_, schema_);
    return std::move(conflicts_);
  }

 private:
  // Visits children first, since removing an inner field may satisfy an outer CEL validation rule.
  void visit_value(Value& value, const Schema& schema) {
    for (std::size_t index = 0; Value& item : value.items()) {
      const auto scope = path_.enter_step(index++);
      visit_value(item, schema.get_item_schema());
    }
    for (const Member& member : value.members()) {
      const Schema* inner = schema.find_member(member.key);
      if (inner == nullptr || (path_.empty() && member.key != "spec")) continue;
      const auto scope = path_.enter_step(member.key);
      visit_value(*value.find(member.key), *inner);
    }
    if (schema.x_validations.items().empty() || value.is_null()) return;
    for (const PresenceRule& rule : get_rules(schema)) satisfy_rule(rule, value, schema);
  }

  const std::vector<PresenceRule>& get_rules(const Schema& schema) {
    const auto [cached, is_new] = rules_.try_emplace(&schema);
    const auto type = is_new ? cel::get_schema_type(schema) : std::nullopt;
    if (!type) return cached->second;
    for (const Value& entry : schema.x_validations.items()) {
      const validation::CompiledRule compiled = validation::compile_rule(entry, schema, *type);
      if (!compiled.rule || compiled.uses_old_self) continue;
      FieldReads reads = collect_field_reads(compiled.rule->get_expression());
      if (!reads.presence_only.empty())
        cached->second.emplace_back(*compiled.rule, std::move(reads));
    }
    return cached->second;
  }

  void satisfy_rule(const PresenceRule& rule, const Value& self, const Schema& schema) {
    const auto is_satisfied = [&] {
      const cel::Arena arena;
      const cel::Datum result =
          rule.program.evaluate(std::array{cel::Datum::wrap_value(self, schema), cel::Datum()})
              .value;
      return result.get_kind() == cel::Kind::Bool && result.get_bool();
    };
    if (is_satisfied()) return;
    const Conflicts candidates = find_candidates(rule.reads, self);
    std::map<Path, Value> removed;
    for (const Path& path : std::views::keys(candidates))
      removed.emplace(path, extract_map_member(object_, path));

    // A candidate field conflicts if the CEL validation rule fails when only that candidate is
    // present. If the rule requires at least one candidate, the conflicting field is instead the
    // only candidate whose removal satisfies the rule.
    std::vector<Path> conflicting;
    const bool is_satisfied_without_all = is_satisfied();
    for (auto& [path, member] : removed) {
      if (!is_satisfied_without_all) break;
      insert_map_member(object_, path, std::move(member));
      if (!is_satisfied()) conflicting.push_back(path);
      member = extract_map_member(object_, path);
    }
    for (auto& [path, member] : removed) insert_map_member(object_, path, std::move(member));
    if (!is_satisfied_without_all) {
      for (const Path& path : std::views::keys(candidates)) {
        Value member = extract_map_member(object_, path);
        if (is_satisfied()) conflicting.push_back(path);
        insert_map_member(object_, path, std::move(member));
      }
      if (conflicting.size() != 1) return;
    }
    for (const Path& path : conflicting) {
      extract_map_member(object_, path);
      conflicts_.emplace(path, candidates.at(path));
    }
  }

  // Returns the innermost live fields that the CEL validation rule tests for presence together with
  // an enforced field.
  Conflicts find_candidates(const FieldReads& reads, const Value& self) {
    std::set<Path> tested;
    for (const Path& pattern : reads.presence_only) {
      if (!pattern.empty()) expand_pattern(self, pattern.get_steps(), path_, tested);
    }
    Conflicts candidates;
    for (const Path& path : tested) {
      // The API server would apply the default to a removed field that has one.
      const bool is_removable = path.get_steps().front() == Path::Step("spec") &&
                                std::holds_alternative<std::string>(path.get_steps().back()) &&
                                get_schema(schema_, path.get_steps()).default_value.is_null();
      if (!is_removable || has_descendant_path(tested, path) || enforced_.overlaps_path(path))
        continue;
      if (auto enforced = find_enforced_read(reads, path)) candidates.emplace(path, *enforced);
    }
    return candidates;
  }

  // Returns an enforced field that the CEL validation rule reads, in the same list items as `live`.
  std::optional<Path> find_enforced_read(const FieldReads& reads, const Path& live) {
    // In reverse order, a field precedes its parent.
    for (const Path& pattern : std::views::reverse(reads.all)) {
      Path path = path_;
      for (const Path::Step& step : pattern.get_steps()) {
        const std::size_t depth = path.get_steps().size();
        const bool is_shared_item = std::holds_alternative<Path::Wildcard>(step) &&
                                    depth < live.get_steps().size() && live.starts_with(path);
        path.push_step(is_shared_item ? live.get_steps()[depth] : step);
      }
      if (!live.starts_with(path) && enforced_.overlaps_path(path) &&
          find_value(object_, path.get_steps()) != nullptr)
        return path;
    }
    return std::nullopt;
  }

  Value object_;
  const Schema& schema_;
  const EnforcedFields& enforced_;
  Path path_;
  Conflicts conflicts_;
  std::map<const Schema*, std::vector<PresenceRule>> rules_;
};

void remove_empty_parents(Value& object, const Schema& schema, const Path& removed,
                          const EnforcedFields& enforced) {
  for (PathSteps steps = get_parent(removed.get_steps()); steps.size() > 1;
       steps = get_parent(steps)) {
    Path parent;
    for (const Path::Step& step : steps) parent.push_step(step);
    const auto* key = std::get_if<std::string>(&steps.back());
    if (key == nullptr || !find_value(object, steps)->members().empty() ||
        enforced.overlaps_path(parent) ||
        std::ranges::contains(get_schema(schema, get_parent(steps)).required, *key))
      return;
    extract_map_member(object, parent);
  }
}

// Replaces the `decisions` at and below each removed field with that field's decision in
// `removals`.
void record_removals(std::map<Path, Decision> removals, std::vector<Decision>& decisions) {
  std::vector<Decision> kept;
  for (Decision& decision : decisions) {
    const auto next = removals.upper_bound(decision.path);
    if (next == removals.begin() || !decision.path.starts_with(std::prev(next)->first))
      kept.push_back(std::move(decision));
  }
  kept.append_range(std::views::as_rvalue(std::views::values(removals)));
  std::ranges::stable_sort(kept, {}, &Decision::path);
  decisions = std::move(kept);
}

}  // namespace

void remove_cel_conflicts(Value& object, const Schema& schema, std::vector<Decision>& decisions) {
  const EnforcedFields enforced(decisions);
  std::map<Path, Decision> removals;
  for (const auto& [path, enforced_path] :
       ConflictFinder(object, schema, enforced).find_conflicts()) {
    // The field may be a descendant of an already removed field, or may exist only in a parent's
    // default.
    if (find_value(object, path.get_steps()) == nullptr) continue;
    removals.emplace(path, Decision{path, Decision::Reason::Conflict, std::nullopt,
                                    extract_map_member(object, path), enforced_path});
    remove_empty_parents(object, schema, path, enforced);
  }
  if (!removals.empty()) record_removals(std::move(removals), decisions);
}

}  // namespace crdsmith::rules
