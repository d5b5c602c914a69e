#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "conversion/steps/move.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith::conversion {
namespace {

using Kind = TypeNode::Kind;

// Each function returns null if the target type cannot represent `value`.
Value coerce_to_number(const Value& value) {
  if (value.type() == Value::Type::Boolean) return value.is_true() ? 1 : 0;
  if (!value.is_string()) return value.is_number() ? value : Value();
  if (const auto integer = parse_number<std::int64_t>(value.text())) return *integer;
  const auto real = parse_number<double>(value.text());
  return real && std::isfinite(*real) ? Value(*real) : Value();
}

Value coerce_to_integer(const Value& value) {
  Value number = coerce_to_number(value);
  if (number.type() != Value::Type::Real) return number;
  const double real = number.real();
  return std::trunc(real) == real && std::abs(real) < 0x1p53
             ? Value(static_cast<std::int64_t>(real))
             : Value();
}

Value coerce_to_boolean(const Value& value) {
  if (value.text() == "true" || value.text() == "false") return value.text() == "true";
  const Value number = coerce_to_integer(value);
  return number == Value(0) || number == Value(1) ? Value(number == Value(1)) : Value();
}

Value coerce_to_kind(const Value& value, Kind kind) {
  if (value.is_list() || value.is_map()) return {};
  if (kind == Kind::Boolean) return coerce_to_boolean(value);
  if (kind == Kind::Number) return coerce_to_number(value);
  if (kind == Kind::Integer) return coerce_to_integer(value);
  if (value.is_string()) return value;
  Value integer =
      kind == Kind::IntOrString && value.is_number() ? coerce_to_integer(value) : Value();
  return integer.is_null() ? Value(to_json(value)) : integer;
}

// Converts between scalar types. The schemas of the two versions determine the types.
class ChangeTypeStep : public MoveStep {
  Result<TypeNode> convert_type(TypeNode type_node, const FieldRef& field,
                                Direction direction) override {
    if (!type_node.is_scalar())
      return make_type_mismatch_error(field, type_node, "a string, number or boolean");
    result_kinds_[std::to_underlying(reverse_direction(direction))] = type_node.kind;
    return TypeNode{.origin = type_node.origin, .nullable = type_node.nullable};
  }

  bool convert_value(Value& value, Direction direction, std::vector<std::string>*) const override {
    const Position position = value.position();
    value = coerce_to_kind(value, result_kinds_[std::to_underlying(direction)]);
    value.set_position(position);
    return !value.is_null();
  }

  bool is_reversible(const Value& value, Direction direction) const override {
    return test_round_trip(value, direction);
  }

  std::array<Kind, 2> result_kinds_{};
};

}  // namespace

Result<> read_change_type_step(const Arguments& arguments, Steps& steps) {
  return read_step<ChangeTypeStep>(arguments, steps);
}

}  // namespace crdsmith::conversion
