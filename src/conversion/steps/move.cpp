#include "conversion/steps/move.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::conversion {
namespace {

// Removes the trailing [*] steps from `field`, and returns their count.
std::size_t remove_trailing_wildcards(FieldRef& field) {
  auto steps = field.path.get_steps();
  std::size_t wildcard_count = 0;
  for (; std::holds_alternative<Path::Wildcard>(steps.back()); ++wildcard_count)
    steps = steps.first(steps.size() - 1);
  Path path;
  for (const Path::Step& step : steps) path.push_step(step);
  field = FieldRef::from_path(path, field.location);
  return wildcard_count;
}

// Erases the field at `keys`, and each ancestor that becomes empty, except the outermost
// `retained_count`.
void erase_nested_field(Value& container, Keys keys, std::size_t retained_count) {
  if (keys.size() > 1) {
    Value& parent = *container.find(keys.front());
    erase_nested_field(parent, keys.subspan(1), retained_count > 0 ? retained_count - 1 : 0);
    if (retained_count > 0 || !parent.members().empty()) return;
  }
  container.erase(keys.front());
}

}  // namespace

std::unexpected<Error> make_type_mismatch_error(const FieldRef& field, const TypeNode& type_node,
                                                std::string_view expected) {
  return field.make_error(fmt::format("{} must be {}, but is {}", field.to_string(), expected,
                                      type_node.get_kind_name()),
                          "check the path, and that the step is of the right kind");
}

Result<> MoveStep::read_arguments(const Arguments& arguments, std::vector<std::string> extra_keys) {
  const bool is_in_place = !arguments["path"].is_null();
  extra_keys.append_range(is_in_place ? std::vector<std::string>{"path", "key"}
                                      : std::vector<std::string>{"from", "to", "key"});
  TRY(arguments.check_keys(extra_keys));
  FieldRef from = TRY(
      read_path(arguments, *TRY(arguments.get_required_argument(is_in_place ? "path" : "from"))));
  FieldRef to =
      TRY(read_path(arguments, *TRY(arguments.get_required_argument(is_in_place ? "path" : "to"))));
  std::vector<std::string> list_keys =
      is_key_for_scope_ ? TRY(arguments.read_strings("key")) : std::vector<std::string>();
  return set_paths(std::move(from), std::move(to), std::move(list_keys));
}

Result<> MoveStep::set_paths(FieldRef from, FieldRef to, std::vector<std::string> list_keys) {
  wildcard_depth_ = remove_trailing_wildcards(from);
  if (remove_trailing_wildcards(to) != wildcard_depth_ || from.scope != to.scope) {
    return to.make_error("from and to must have the same prefix up to their last [*]",
                         "move the list in one step, and the fields of its items in another");
  }
  set_scope(from, std::move(list_keys));
  common_key_count_ = std::ranges::mismatch(from.keys, to.keys).in1 - from.keys.begin();
  const std::size_t shared =
      std::min({common_key_count_, from.keys.size() - 1, to.keys.size() - 1});
  endpoints_ = {Endpoint{std::move(from), shared}, Endpoint{std::move(to), shared}};
  return {};
}

Result<> MoveStep::transform_type(TypeNode& type_node, const TypeNode& target,
                                  Direction direction) {
  Endpoint& from = endpoints_[std::to_underlying(direction)];
  const FieldRef& to = get_source(reverse_direction(direction)).field;
  const std::size_t scope = from.field.scope.get_steps().size();
  for (std::size_t parents = common_key_count_ + 1;
       common_key_count_ < to.keys.size() && parents < from.field.keys.size(); ++parents) {
    const TypeNode* parent =
        target.find_descendant(from.field.path.get_steps().first(scope + parents));
    if (parent != nullptr && parent->is_required) from.retained_parent_count = parents;
  }
  TypeNode moved = TRY(type_node.remove_field(from.field));
  if (scope > 0 && from.field.keys.size() == 1 && to.keys.size() == 1) {
    std::vector<std::string>& list_keys =
        TRY(type_node.resolve_path(from.field, scope - 1))->list_keys;
    std::ranges::replace(list_keys, from.field.keys.front(), to.keys.front());
  }
  TypeNode* inner = &moved;
  for (std::size_t level = 0; level < wildcard_depth_; ++level) {
    if (inner->element_type.empty())
      return make_type_mismatch_error(from.field, *inner, "a list or map");
    inner = &inner->element_type.front();
  }
  *inner = TRY(convert_type(std::move(*inner), from.field, get_effective_direction(direction)));
  return type_node.insert_field(to, std::move(moved));
}

// Returns whether the reverse move restores the ancestors of the source and the destination.
bool MoveStep::is_lossless_move(const Value& container, bool has_value, Direction direction) const {
  const std::vector<std::string>& from = get_source(direction).field.keys;
  const Endpoint& to = get_source(reverse_direction(direction));
  if (common_key_count_ == from.size()) return true;
  const Value* node = &container;
  std::size_t found = 0;
  for (; found < to.field.keys.size(); ++found) {
    const Value* inner = node->find(to.field.keys[found]);
    if (inner == nullptr) break;
    node = inner;
  }
  if (found < to.field.keys.size()) {
    return !has_value || (node->is_map() && found >= to.retained_parent_count &&
                          (found == to.retained_parent_count || !node->members().empty()));
  }
  // The destination exists. The move is lossless only if the destination is an ancestor of the
  // source and contains no other field.
  if (!has_value || common_key_count_ < found) return false;
  for (; found < from.size(); ++found) {
    if (node->members().size() != 1) return false;
    node = &node->members().front().value;
  }
  return true;
}

bool MoveStep::is_lossless_in_container(const Value& container, Direction direction) const {
  const Value* value = find_nested_field(container, get_source(direction).field.keys);
  return is_lossless_move(container, value != nullptr, direction) &&
         (value == nullptr ||
          are_elements_reversible(*value, wildcard_depth_, get_effective_direction(direction)));
}

void MoveStep::apply_in_container(Value& container, Direction direction,
                                  std::vector<std::string>* failures) const {
  const Endpoint& from = get_source(direction);
  const Keys to = get_source(reverse_direction(direction)).field.keys;
  Value* found = find_nested_field(container, from.field.keys);
  const bool is_in_destination = common_key_count_ == to.size();
  const bool is_representable =
      found != nullptr &&
      convert_elements(*found, wildcard_depth_, get_effective_direction(direction), failures);
  if (is_representable && is_in_destination && to.size() == from.field.keys.size()) return;

  Value value = is_representable ? std::move(*found) : Value();
  if (found != nullptr) erase_nested_field(container, from.field.keys, from.retained_parent_count);
  if (is_representable) {
    Value* destination = &container;
    for (const std::string& key : to) destination = &destination->ensure(key);
    *destination = std::move(value);
  } else if (is_in_destination && find_nested_field(container, to) != nullptr) {
    erase_nested_field(container, to, to.size());
  }
}

bool MoveStep::convert_elements(Value& value, std::size_t depth, Direction direction,
                                std::vector<std::string>* failures) const {
  if (value.is_null()) return true;
  if (depth == 0) return convert_value(value, direction, failures);
  const auto convert_element = [&](const Value& inner) {
    return convert_elements(const_cast<Value&>(inner), depth - 1, direction, failures);
  };
  return std::ranges::all_of(value.items(), convert_element) &&
         std::ranges::all_of(value.members(), convert_element, &Member::value);
}

bool MoveStep::are_elements_reversible(const Value& value, std::size_t depth,
                                       Direction direction) const {
  if (value.is_null()) return true;
  if (depth == 0) return is_reversible(value, direction);
  const auto is_element_reversible = [&](const Value& inner) {
    return are_elements_reversible(inner, depth - 1, direction);
  };
  return std::ranges::all_of(value.items(), is_element_reversible) &&
         std::ranges::all_of(value.members(), is_element_reversible, &Member::value);
}

bool MoveStep::test_round_trip(const Value& value, Direction direction) const {
  Value copy = value;
  return convert_value(copy, direction, nullptr) &&
         convert_value(copy, reverse_direction(direction), nullptr) && copy == value;
}

Result<> read_rename_step(const Arguments& arguments, Steps& steps) {
  return read_step<MoveStep>(arguments, steps);
}

}  // namespace crdsmith::conversion
