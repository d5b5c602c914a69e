#include "compat/witness/whole_floats.hpp"

#include <algorithm>
#include <cmath>

#include "k8s/release_changes.hpp"

namespace crdsmith::compat {
namespace {

bool contains_integer_valued_float(const Value& value) {
  if (value.type() == Value::Type::Real)
    return std::abs(value.real()) < 0x1p53 && value.real() == std::trunc(value.real());
  return std::ranges::any_of(value.items(), contains_integer_valued_float) ||
         std::ranges::any_of(value.members(), contains_integer_valued_float, &Member::value);
}

}  // namespace

bool depends_on_integer_valued_floats(const Value& value,
                                      k8s::KubernetesVersion kubernetes_version) {
  return k8s::has_change(kubernetes_version, k8s::Change::NumericFormats) &&
         contains_integer_valued_float(value);
}

}  // namespace crdsmith::compat
