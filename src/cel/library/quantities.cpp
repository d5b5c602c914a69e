#include <memory>
#include <string_view>
#include <utility>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/quantity.hpp"

namespace crdsmith::cel {
namespace {

using formats::Quantity;

struct QuantityValue : OpaqueWrapper<QuantityValue, Quantity> {
  std::string_view get_type_name() const override { return "kubernetes.Quantity"; }
  bool equals(const Opaque& other) const override {
    return !static_cast<const QuantityValue&>(other).is_sum() && OpaqueWrapper::equals(other);
  }
  // In the API server, equality is always false if the right operand is a sum.
  virtual bool is_sum() const { return false; }
};

struct QuantitySum final : QuantityValue {
  bool is_sum() const override { return true; }
};

Result<Quantity> parse_quantity(Arguments a) {
  return Quantity::parse(a[0].get_text(), get_current_version());
}

Datum make_quantity_sum(const Quantity& left, const Quantity& right) {
  auto total = left.add(right, get_current_version());
  if (!total) return Datum::make_error(total.error().message);
  auto wrapper = std::make_unique<QuantitySum>();
  wrapper->wrapped = *std::move(total);
  return Datum::make_opaque(std::move(wrapper));
}

Quantity to_quantity(const Datum& value) {
  return value.get_kind() == Kind::Int ? Quantity(value.get_int())
                                       : QuantityValue::unwrap_value(value);
}

Datum add_quantity(Arguments a) {
  return make_quantity_sum(QuantityValue::unwrap_value(a[0]), to_quantity(a[1]));
}
Datum subtract_quantity(Arguments a) {
  return make_quantity_sum(QuantityValue::unwrap_value(a[0]), to_quantity(a[1]).negate());
}

Datum convert_quantity_to_int(Arguments a) {
  const auto number = QuantityValue::unwrap_value(a[0]).to_integer();
  return number ? Datum::make_int(*number) : Datum::make_error("cannot convert value to integer");
}

constexpr Overload kQuantityOverloads[] = {
    {"quantity(string) -> kubernetes.Quantity",
     [](Arguments a) { return QuantityValue::wrap_result(parse_quantity(a)); }, get_one_pass_cost},
    {"isQuantity(string) -> bool",
     [](Arguments a) { return Datum::make_bool(parse_quantity(a).has_value()); },
     get_one_pass_cost},
    // Kubernetes documents sign() as a method, but declares it as a global function.
    {"sign(kubernetes.Quantity) -> int",
     [](Arguments a) { return Datum::make_int(QuantityValue::unwrap_value(a[0]).get_sign()); }},
    {"<kubernetes.Quantity>.isInteger() -> bool",
     [](Arguments a) {
       return Datum::make_bool(QuantityValue::unwrap_value(a[0]).to_integer().has_value());
     }},
    {"<kubernetes.Quantity>.asInteger() -> int", convert_quantity_to_int},
    {"<kubernetes.Quantity>.asApproximateFloat() -> double",
     [](Arguments a) { return Datum::make_double(QuantityValue::unwrap_value(a[0]).to_double()); }},
    {"<kubernetes.Quantity>.add(kubernetes.Quantity) -> kubernetes.Quantity", add_quantity},
    {"<kubernetes.Quantity>.add(int) -> kubernetes.Quantity", add_quantity},
    {"<kubernetes.Quantity>.sub(kubernetes.Quantity) -> kubernetes.Quantity", subtract_quantity},
    {"<kubernetes.Quantity>.sub(int) -> kubernetes.Quantity", subtract_quantity},
    {"<kubernetes.Quantity>.compareTo(kubernetes.Quantity) -> int",
     compare_operands<QuantityValue>},
    {"<kubernetes.Quantity>.isLessThan(kubernetes.Quantity) -> bool", is_less_than<QuantityValue>},
    {"<kubernetes.Quantity>.isGreaterThan(kubernetes.Quantity) -> bool",
     is_greater_than<QuantityValue>},
};

}  // namespace

Library get_quantity_library() { return kQuantityOverloads; }

}  // namespace crdsmith::cel
