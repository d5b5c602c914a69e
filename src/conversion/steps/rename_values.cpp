#include <array>
#include <utility>

#include "conversion/steps/literals.hpp"
#include "conversion/steps/move.hpp"

namespace crdsmith::conversion {
namespace {

// Renames the values of an enum. Values that are in neither table are unchanged.
class RenameValuesStep : public MoveStep, public LiteralWriter {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(MoveStep::read_arguments(arguments, {"values", "back"}));
    if (arguments["back"].is_null()) TRY(arguments.get_required_argument("values"));
    const bool is_in_place = !arguments["path"].is_null();
    destinations_[0] = TRY(read_path(arguments, arguments[is_in_place ? "path" : "to"]));
    destinations_[1] = TRY(read_path(arguments, arguments[is_in_place ? "path" : "from"]));
    auto& [forward, backward] = names_;
    forward = TRY(read_table(arguments, "values"));
    backward = TRY(read_table(arguments, "back"));
    for (const auto& [old_name, new_name] : forward.members()) {
      if (arguments["back"].find(new_name.text()) != nullptr) continue;
      if (backward.find(new_name.text()) != nullptr) {
        return arguments.make_error(new_name, "several values become " + new_name.text(),
                                    "set back to the value that it converts back to");
      }
      backward.ensure(new_name.text()) = old_name;
    }
    return {};
  }

  std::vector<Literal> get_literals(Direction direction) const override {
    std::vector<Literal> result;
    for (const Member& entry : names_[std::to_underlying(direction)].members()) {
      if (entry.value.is_string())
        result.emplace_back(destinations_[std::to_underlying(direction)], entry.value);
    }
    return result;
  }

 private:
  static Result<Value> read_table(const Arguments& arguments, const std::string& name) {
    const Value& table = arguments[name];
    if (!table.is_null() && !table.is_map())
      return arguments.make_error(table, name + " must be a map", "as in {Old: New}");
    for (const Member& entry : table.members())
      TRY(Arguments(arguments, table).read_string(entry.key));
    return table;
  }

  Value rename_value(const Value& value, Direction direction) const {
    const Value& name = names_[std::to_underlying(direction)][value.text()];
    return value.is_string() && name.is_string() ? name : value;
  }

  Result<TypeNode> convert_type(TypeNode type_node, const FieldRef& field,
                                Direction direction) override {
    if (type_node.kind != TypeNode::Kind::String && type_node.kind != TypeNode::Kind::IntOrString &&
        type_node.kind != TypeNode::Kind::Unknown)
      return make_type_mismatch_error(field, type_node, "a string");
    convert_value(type_node.default_value, direction, nullptr);
    return type_node;
  }

  bool convert_value(Value& value, Direction direction, std::vector<std::string>*) const override {
    const Position position = value.position();
    value = rename_value(value, direction);
    value.set_position(position);
    return true;
  }

  bool is_reversible(const Value& value, Direction direction) const override {
    return rename_value(rename_value(value, direction), reverse_direction(direction)) == value;
  }

  std::array<Value, 2> names_;
  std::array<FieldRef, 2> destinations_;  // The destination field of each direction.
};

}  // namespace

Result<> read_rename_values_step(const Arguments& arguments, Steps& steps) {
  return read_step<RenameValuesStep>(arguments, steps);
}

}  // namespace crdsmith::conversion
