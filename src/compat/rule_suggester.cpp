#include "compat/rule_suggester.hpp"

#include <algorithm>
#include <ranges>

#include "compat/diff/messages.hpp"
#include "sampling/samples.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;

struct Field {
  Path path;
  const Schema* node;
  std::string name;  // The field name in lowercase.
};

Value make_rule(const std::string& kind, std::initializer_list<Member> arguments) {
  return Value::map({{kind, Value::map(arguments)}});
}

const std::string& get_last_key(const Path& path) {
  return std::get<std::string>(path.get_steps().back());
}

// Returns the steps up to the last wildcard of `path`. A value can move only within that element.
std::span<const Path::Step> get_move_scope(const Path& path) {
  auto steps = path.get_steps();
  while (!steps.empty() && std::holds_alternative<std::string>(steps.back()))
    steps = steps.first(steps.size() - 1);
  return steps;
}

bool are_siblings(const Path& a, const Path& b) {
  return std::ranges::equal(a.get_steps().first(a.get_steps().size() - 1),
                            b.get_steps().first(b.get_steps().size() - 1));
}

void collect_fields(const Path& path, const Schema& node, std::vector<Field>& fields) {
  fields.emplace_back(path, &node, to_lowercase(get_last_key(path)));
  for (const auto& [key, inner] : node.properties)
    collect_fields(path.append_keys({&key, 1}), inner, fields);
}

bool can_store_same_values(const Schema& before, const Schema& after) {
  return format_type(before) == format_type(after) &&
         std::ranges::none_of(compare_schemas(before, after).obligations,
                              [](const Obligation& obligation) {
                                return obligation.kind == Obligation::Kind::IsAbsent;
                              });
}

bool is_reference_type(const Schema& before, const Schema& after) {
  if (before.items && after.items) return is_reference_type(*before.items, *after.items);
  return before.type == Schema::Type::String && after.properties.contains("external");
}

bool is_removal(const Obligation& obligation) {
  return obligation.kind == Obligation::Kind::IsAbsent &&
         std::holds_alternative<std::string>(obligation.path.get_steps().back());
}

// Removed fields of one object and type, which could all have moved to the same new field.
using SiblingGroup = std::pair<std::vector<Path::Step>, std::string>;

SiblingGroup get_sibling_group(const Obligation& removal) {
  const auto steps = removal.path.get_steps();
  return {{steps.begin(), steps.end() - 1}, format_type(*removal.old_node)};
}

bool are_names_similar(const std::string& name, const std::string& other) {
  constexpr std::size_t kMaxEditDistance = 2;
  const auto [shorter, longer] = std::minmax({name.size(), other.size()});
  return other.contains(name) || name.contains(other) ||
         (longer - shorter <= kMaxEditDistance &&
          compute_edit_distance(name, other) <= kMaxEditDistance);
}

// Returns a field rule that moves the removed field to a new field with the same name, to a sibling
// with a similar name, or to the only sibling of a compatible type. Returns null if none is unique.
Value suggest_move_rule(const Obligation& removal, std::span<const Field> fields,
                        bool has_removed_siblings) {
  const std::string name = to_lowercase(get_last_key(removal.path));
  std::multimap<int, Value> candidates;
  for (const auto& [path, node, other] : fields) {
    const bool is_sibling = are_siblings(path, removal.path);
    const bool is_similar = other == name || (is_sibling && are_names_similar(name, other));
    if ((!is_similar && (!is_sibling || has_removed_siblings)) ||
        !std::ranges::equal(get_move_scope(path), get_move_scope(removal.path)) ||
        path.get_steps().front() != removal.path.get_steps().front())
      continue;
    const bool is_reference =
        is_sibling && is_similar && is_reference_type(*removal.old_node, *node);
    if (!is_reference && !can_store_same_values(*removal.old_node, *node)) continue;
    const int rank = other == name || is_reference ? 0 : is_similar ? 1 : 2;
    candidates.emplace(rank,
                       make_rule(is_reference ? "reference" : "rename",
                                 {{"from", removal.path.to_string()}, {"to", path.to_string()}}));
  }
  return !candidates.empty() && candidates.count(candidates.begin()->first) == 1
             ? candidates.begin()->second
             : Value();
}

Value find_simplest_value(const Schema& node) {
  const validation::ValueValidator validator;
  for (sampling::Sample& candidate :
       sampling::generate_samples(node, sampling::get_boundary_values(node), {}).values) {
    if (validator.admit(candidate.value, node).empty()) return candidate.value;
  }
  return {};
}

Value make_default_rule(const Path& path, const Value& value) {
  return value.is_null() ? Value()
                         : make_rule("default", {{"path", path.to_string()}, {"value", value}});
}

}  // namespace

RuleSuggester::RuleSuggester(const SchemaDiff& diff) {
  std::vector<Field> fields;
  for (const auto& [path, node] : diff.new_fields) collect_fields(path, *node, fields);
  std::map<SiblingGroup, std::size_t> removed;
  for (const Obligation& obligation : diff.obligations) {
    if (obligation.kind == Obligation::Kind::IsAbsent) ++removed[get_sibling_group(obligation)];
  }
  for (const Obligation& obligation : diff.obligations | std::views::filter(is_removal)) {
    const Value move =
        suggest_move_rule(obligation, fields, removed[get_sibling_group(obligation)] > 1);
    for (const auto& [kind, paths] : move.members()) {
      moves_from_.emplace(paths["from"].text(), move);
      moves_to_.emplace(paths["to"].text(), move);
    }
  }
}

Value RuleSuggester::suggest_rule(const Obligation& obligation) const {
  if (is_removal(obligation)) {
    if (const auto move = moves_from_.find(obligation.path.to_string()); move != moves_from_.end())
      return move->second;
    const Schema& node = *obligation.old_node;
    const bool is_scalar = node.type == Schema::Type::String || node.type == Schema::Type::Number ||
                           node.type == Schema::Type::Boolean;
    const Value schema = is_scalar ? Value::map({{"type", format_type(node)}})
                                   : Value::map({{"x-kubernetes-preserve-unknown-fields", true}});
    return make_rule("ignore", {{"path", obligation.path.to_string()}, {"schema", schema}});
  }
  if (obligation.kind == Obligation::Kind::IsSpecified && obligation.old_node != nullptr &&
      obligation.new_node->default_value.is_null()) {
    return make_default_rule(obligation.path, obligation.old_node->default_value);
  }
  if (obligation.kind != Obligation::Kind::SatisfiesKeywords ||
      obligation.keywords->required.empty())
    return {};
  const Path path = obligation.path.append_keys(obligation.keywords->required);
  if (const auto move = moves_to_.find(path.to_string()); move != moves_to_.end())
    return move->second;
  const Schema* old_property = obligation.old_node->find_member(get_last_key(path));
  const Schema* field = obligation.new_node->find_member(get_last_key(path));
  if (old_property != nullptr && !old_property->default_value.is_null())
    return make_default_rule(path, old_property->default_value);
  return field != nullptr ? make_default_rule(path, find_simplest_value(*field)) : Value();
}

}  // namespace crdsmith::compat
