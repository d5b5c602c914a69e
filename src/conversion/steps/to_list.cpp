#include <utility>

#include "conversion/steps/move.hpp"

namespace crdsmith::conversion {
namespace {

// Wraps a value in a list. The reverse direction returns the first item.
class ToListStep : public MoveStep {
 public:
  using MoveStep::MoveStep;

 private:
  Result<TypeNode> convert_type(TypeNode type_node, const FieldRef& field,
                                Direction direction) override {
    if (direction == Direction::Forward)
      return TypeNode::make_container(TypeNode::Kind::List, std::move(type_node));
    if (type_node.kind != TypeNode::Kind::List || type_node.element_type.empty())
      return make_type_mismatch_error(field, type_node, "a list");
    return std::move(type_node.element_type.front());
  }

  bool convert_value(Value& value, Direction direction, std::vector<std::string>*) const override {
    if (direction == Direction::Forward) {
      Value list;
      list.append(std::move(value));
      value = std::move(list);
      return true;
    }
    if (value.items().empty()) return false;
    value = std::move(value.items().front());
    return true;
  }

  bool is_reversible(const Value& value, Direction direction) const override {
    return direction == Direction::Forward ||
           (value.items().size() == 1 && !value.items().front().is_null());
  }
};

}  // namespace

Result<> read_to_list_step(const Arguments& arguments, Steps& steps) {
  return read_step<ToListStep>(arguments, steps, Direction::Forward);
}

Result<> read_from_list_step(const Arguments& arguments, Steps& steps) {
  return read_step<ToListStep>(arguments, steps, Direction::Backward);
}

}  // namespace crdsmith::conversion
