#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conversion/steps/move.hpp"

namespace crdsmith::conversion {
namespace {

// Converts a list to a map whose keys are the items' `key` field. Each map value is the rest of the
// item, or only its `value` field.
class ListToMapStep : public MoveStep {
 public:
  using MoveStep::MoveStep;

  Result<> read_arguments(const Arguments& arguments) {
    is_key_for_scope_ = false;
    TRY(MoveStep::read_arguments(arguments, {"value"}));
    TRY(arguments.get_required_argument("key"));
    key_ = TRY(arguments.read_string("key"));
    value_field_ = TRY(arguments.read_string("value"));
    if (value_field_ == key_)
      return arguments.make_error(arguments["key"], "key and value must differ");
    return {};
  }

 private:
  Result<TypeNode> convert_type(TypeNode type_node, const FieldRef& field,
                                Direction direction) override {
    if (direction == Direction::Forward) return build_map_type(std::move(type_node), field);
    if (type_node.kind != TypeNode::Kind::Map || type_node.element_type.empty())
      return make_type_mismatch_error(field, type_node, "a map");
    TypeNode item = std::move(type_node.element_type.front());
    if (!value_field_.empty()) {
      item = TypeNode{
          .kind = TypeNode::Kind::Map, .origin = item.origin, .fields = {{value_field_, item}}};
    } else if (item.kind != TypeNode::Kind::Map || item.fields.contains(key_)) {
      return field.make_error(
          fmt::format("the values of {} must be objects without {}", field.to_string(), key_),
          "for a map of scalars, name the items' field for them in value");
    }
    item.fields[key_] = {.kind = TypeNode::Kind::String, .origin = item.origin};
    TypeNode list = TypeNode::make_container(TypeNode::Kind::List, std::move(item));
    list.origin = type_node.origin;
    list.list_keys = {key_};
    return list;
  }

  Result<TypeNode> build_map_type(TypeNode list, const FieldRef& field) const {
    if (list.kind != TypeNode::Kind::List || list.element_type.empty())
      return make_type_mismatch_error(field, list, "a list");
    TypeNode item = std::move(list.element_type.front());
    const auto key = item.fields.extract(key_);
    if (!key || key.mapped().kind != TypeNode::Kind::String) {
      return field.make_error(
          fmt::format("the items of {} have no string {}", field.to_string(), key_),
          "the keys of a map are strings; changeType can make one");
    }
    if (!value_field_.empty()) {
      if (item.fields.size() != 1 || !item.fields.contains(value_field_)) {
        return field.make_error(fmt::format("the items of {} must have just the fields {} and {}",
                                            field.to_string(), key_, value_field_),
                                "remove the others in steps before this one");
      }
      item = TypeNode(item.fields.at(value_field_));
    }
    TypeNode map = TypeNode::make_container(TypeNode::Kind::Map, std::move(item));
    map.origin = list.origin;
    return map;
  }

  bool has_map_entry(const Value& item) const {
    return item[key_].is_string() && (value_field_.empty() || item.find(value_field_) != nullptr);
  }

  // If several items have the same key, the first is used.
  Value to_map(Value& list) const {
    std::vector<Member> members;
    members.reserve(list.items().size());
    for (Value& item : list.items()) {
      if (!has_map_entry(item)) continue;
      std::string key = item[key_].text();
      item.erase(key_);
      members.emplace_back(std::move(key),
                           std::move(value_field_.empty() ? item : *item.find(value_field_)));
    }
    if (!std::ranges::is_sorted(members, {}, &Member::key))
      std::ranges::stable_sort(members, {}, &Member::key);
    members.erase(std::ranges::unique(members, {}, &Member::key).begin(), members.end());
    return *Value::from_members(std::move(members));
  }

  Value to_list(Value& map) const {
    std::vector<Value> items;
    items.reserve(map.members().size());
    for (const Member& member : map.members()) {
      const Position position = member.value.position();
      Value& item = items.emplace_back();
      (value_field_.empty() ? item : item.ensure(value_field_)) =
          std::move(const_cast<Value&>(member.value));
      (item.ensure(key_) = member.key).set_position(position);
    }
    return Value::list(std::move(items));
  }

  bool convert_value(Value& value, Direction direction, std::vector<std::string>*) const override {
    const bool is_forward = direction == Direction::Forward;
    if (is_forward ? !value.is_list() : !value.is_map()) return false;
    const Position position = value.position();
    value = is_forward ? to_map(value) : to_list(value);
    value.set_position(position);
    return true;
  }

  bool is_reversible(const Value& value, Direction direction) const override {
    if (direction == Direction::Backward) {
      return value.is_map() && std::ranges::all_of(value.members(), [&](const Member& member) {
               return !value_field_.empty() ||
                      (member.value.is_map() && member.value.find(key_) == nullptr);
             });
    }
    const std::string* last = nullptr;
    for (const Value& item : value.items()) {
      const std::string& key = item[key_].text();
      if (!has_map_entry(item) || (last != nullptr && key <= *last) ||
          (!value_field_.empty() && item.members().size() != 2))
        return false;
      last = &key;
    }
    return value.is_list();
  }

  std::string key_;
  std::string value_field_;
};

}  // namespace

Result<> read_list_to_map_step(const Arguments& arguments, Steps& steps) {
  return read_step<ListToMapStep>(arguments, steps, Direction::Forward);
}

Result<> read_map_to_list_step(const Arguments& arguments, Steps& steps) {
  return read_step<ListToMapStep>(arguments, steps, Direction::Backward);
}

}  // namespace crdsmith::conversion
