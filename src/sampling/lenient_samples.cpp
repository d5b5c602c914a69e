#include <algorithm>
#include <cmath>

#include "base/byte_encoding.hpp"
#include "sampling/samples.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::sampling {
namespace {

// The API server accepts a float as an integer if it exceeds an integer by less than twice this
// fraction.
constexpr double kIntegerTolerance = 1e-9;
// The API server does not accept a float of this magnitude or greater as an integer.
constexpr double kMaxSafeInteger = 0x1p53;

// Returns whether any two of `factors` can produce different rounding errors as divisors. Two
// factors cannot if both are exact binary fractions, or if their ratio is a power of two.
bool have_different_rounding(const std::set<double>& factors) {
  std::set<double> mantissas;
  bool has_inexact_factor = false;
  for (const double factor : factors) {
    int exponent = 0;
    mantissas.insert(std::frexp(factor, &exponent));
    has_inexact_factor |= factor != static_cast<float>(factor);
  }
  return has_inexact_factor && mantissas.size() > 1;
}

// Returns non-integer floats for which the tolerance or an overflow determines the result of
// `multipleOf` validation.
std::vector<double> get_multiple_of_edge_cases(const std::set<double>& factors) {
  std::vector<double> floats = {1 / kIntegerTolerance + 0.5};
  for (const double factor : factors) {
    floats.push_back(std::ceil(factor / kIntegerTolerance) + 0.5);
    floats.push_back(std::ceil(factor * kMaxSafeInteger) + 1.5);
  }
  return floats;
}

}  // namespace

void add_lenient_numbers(const schema::Schema& schema, BoundaryValues boundaries,
                         Samples& samples) {
  boundaries.constants.append_range(schema.enum_values.items());
  for (const Value& constant : std::vector(boundaries.constants)) {
    if (const std::u32string code_points = to_code_points(constant.text()); code_points.size() == 1)
      boundaries.constants.emplace_back(static_cast<std::int64_t>(code_points.front()));
  }
  Samples exact;
  add_numbers(boundaries, false, exact);
  samples.are_complete &= exact.are_complete && !have_different_rounding(boundaries.factors);

  const schema::Schema type_and_enum_schema{.type = schema.type,
                                            .is_integer = schema.is_integer,
                                            .is_int_or_string = schema.is_int_or_string,
                                            .enum_values = schema.enum_values};
  const validation::ValueValidator validator(boundaries.kubernetes_version);
  const auto add_if_valid = [&](const Value& number) {
    if (validator.satisfies_keywords(number, type_and_enum_schema)) samples.add_value(number);
  };
  for (const Sample& sample : exact.values) add_if_valid(sample.value);
  for (const Sample& sample : exact.values) {
    if (sample.value.real() != 0) add_if_valid(sample.value.real() * (1 + kIntegerTolerance));
  }
  // Since 1.37 the tolerance is smaller, and also applies below an integer.
  for (const Sample& sample : exact.values) {
    for (const double error : {kIntegerTolerance / 2, -kIntegerTolerance / 2}) {
      if (sample.value.real() != 0) add_if_valid(sample.value.real() * (1 + error));
    }
  }
  for (const double number : get_multiple_of_edge_cases(boundaries.factors)) add_if_valid(number);
  // Integer-valued floats are added last: they are serialized to JSON without a fractional part, so
  // in a counterexample they are indistinguishable from integers.
  for (const Sample& sample : exact.values) add_if_valid(sample.value.real());
}

}  // namespace crdsmith::sampling
