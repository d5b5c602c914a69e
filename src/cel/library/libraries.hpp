#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "cel/library/overload.hpp"

// The function libraries and their shared helpers.
namespace crdsmith::cel {

Library get_operator_library();
Library get_optional_library();
Library get_optional_list_library();
Library get_regex_library();
Library get_conversion_library();
Library get_int_duration_library();
Library get_time_library();
Library get_string_library();
Library get_string_format_library();
Library get_list_library();
Library get_list_extension_library();
Library get_includes_library();
Library get_set_library();
Library get_url_library();
Library get_network_library();
Library get_network_mask_library();
Library get_quantity_library();
Library get_named_format_library();
Library get_semver_library();
Library get_authorization_library();

// The first second of the year 1 and the last second of the year 9999, as Unix time.
inline constexpr std::int64_t kMinTimestampSeconds = -62'135'596'800;
inline constexpr std::int64_t kMaxTimestampSeconds = 253'402'300'799;

// These functions return the cost of one or two traversals of the first argument.
std::uint64_t get_one_pass_cost(Arguments arguments, const Datum& result);
std::uint64_t get_two_pass_cost(Arguments arguments, const Datum& result);
// These functions return the traversal costs of CEL's core functions, which are rounded differently
// from the costs of Kubernetes' libraries.
std::uint64_t get_core_traversal_cost(std::uint64_t size);
std::uint64_t get_core_pass_cost(Arguments arguments, const Datum& result);
// Returns the cost of one recursive traversal of the first argument.
std::uint64_t get_deep_pass_cost(Arguments arguments, const Datum& result);

// Returns `left + right` for two numbers or durations of the same kind.
Datum add_numeric_values(const Datum& left, const Datum& right);
// Returns CEL's string(value) for a scalar, and an error for any other kind.
Datum to_text(const Datum& value);
Datum make_string_list(std::span<const std::string> texts);

// Wraps a parsed value as an opaque CEL value. `Derived` implements `get_type_name`.
template <class Derived, class Wrapped>
struct OpaqueWrapper : Opaque {
  static Datum wrap_value(Wrapped value) {
    auto wrapper = std::make_unique<Derived>();
    wrapper->wrapped = std::move(value);
    return Datum::make_opaque(std::move(wrapper));
  }
  static Datum wrap_result(Result<Wrapped> value, std::string_view error_prefix = {}) {
    if (value) return wrap_value(*std::move(value));
    return Datum::make_error(std::string(error_prefix) + value.error().message);
  }
  static const Wrapped& unwrap_value(const Datum& datum) {
    return datum.get_opaque<Derived>().wrapped;
  }

  bool equals(const Opaque& other) const override {
    return wrapped == static_cast<const Derived&>(other).wrapped;
  }

  Wrapped wrapped{};

 private:
  friend Derived;
  OpaqueWrapper() = default;
};

// The comparison methods of an OpaqueWrapper whose values are ordered.
template <class Ordered>
Datum is_less_than(Arguments a) {
  return Datum::make_bool(Ordered::unwrap_value(a[0]) < Ordered::unwrap_value(a[1]));
}
template <class Ordered>
Datum is_greater_than(Arguments a) {
  return Datum::make_bool(Ordered::unwrap_value(a[0]) > Ordered::unwrap_value(a[1]));
}
template <class Ordered>
Datum compare_operands(Arguments a) {
  const auto order = Ordered::unwrap_value(a[0]) <=> Ordered::unwrap_value(a[1]);
  return Datum::make_int(std::is_eq(order) ? 0 : std::is_lt(order) ? -1 : 1);
}

}  // namespace crdsmith::cel
