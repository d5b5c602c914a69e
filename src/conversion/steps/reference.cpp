#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conversion/steps/move.hpp"

namespace crdsmith::conversion {
namespace {

// Wraps a scalar, or each scalar of a list, in an object. The reverse direction discards the
// object's other fields, and an object that lacks `field_`.
class ReferenceStep : public MoveStep {
 public:
  Result<> read_arguments(const Arguments& arguments) {
    TRY(MoveStep::read_arguments(arguments, {"field"}));
    if (!arguments["field"].is_null()) field_ = TRY(arguments.read_string("field"));
    return {};
  }

 private:
  Result<TypeNode> convert_type(TypeNode type_node, const FieldRef& field,
                                Direction direction) override {
    TypeNode& element_type =
        type_node.kind == TypeNode::Kind::List && !type_node.element_type.empty()
            ? type_node.element_type.front()
            : type_node;
    if (direction == Direction::Forward) {
      if (!element_type.is_scalar() && element_type.kind != TypeNode::Kind::Unknown)
        return make_type_mismatch_error(field, element_type, "a scalar, or a list of them");
      element_type = TypeNode{.kind = TypeNode::Kind::Map,
                              .origin = element_type.origin,
                              .fields = {{field_, element_type}}};
      return type_node;
    }
    if (!element_type.fields.contains(field_)) {
      return field.make_error(fmt::format("{} has no field {}", field.to_string(), field_),
                              "set field to the name of the field that receives the scalar");
    }
    element_type = TypeNode(element_type.fields.at(field_));
    return type_node;
  }

  bool convert_element(Value& value, Direction direction) const {
    if (direction == Direction::Forward) {
      Value reference;
      reference.ensure(field_) = std::move(value);
      value = std::move(reference);
      return true;
    }
    Value* scalar = value.find(field_);
    if (scalar != nullptr) value = std::move(*scalar);
    return scalar != nullptr;
  }

  bool convert_value(Value& value, Direction direction, std::vector<std::string>*) const override {
    if (!value.is_list()) return convert_element(value, direction);
    Value converted_items = Value::list();
    converted_items.set_position(value.position());
    for (Value& item : value.items()) {
      if (convert_element(item, direction)) converted_items.append(std::move(item));
    }
    value = std::move(converted_items);
    return true;
  }

  bool is_reversible(const Value& value, Direction direction) const override {
    const auto has_only_scalar = [&](const Value& reference) {
      const Value& scalar = reference[field_];
      return reference.members().size() == 1 && !scalar.is_null() && !scalar.is_list();
    };
    return direction == Direction::Forward ||
           (value.is_list() ? std::ranges::all_of(value.items(), has_only_scalar)
                            : has_only_scalar(value));
  }

  std::string field_ = "external";
};

}  // namespace

Result<> read_reference_step(const Arguments& arguments, Steps& steps) {
  return read_step<ReferenceStep>(arguments, steps);
}

}  // namespace crdsmith::conversion
