#include <cstddef>
#include <cstdint>
#include <string>

#include "cel/library/libraries.hpp"

// Kubernetes' list library.
namespace crdsmith::cel {
namespace {

// Returns the item at `index`, or an error if it is not comparable.
Datum get_comparable_item(const Datum& list, std::size_t index) {
  const Datum item = list.at(index);
  return item.is_error() || compare_values(item, item) ? item : make_no_overload_error();
}

// Returns false if `left` and `right` are not comparable.
bool is_less(const Datum& left, const Datum& right) {
  return compare_values(left, right) == std::partial_ordering::less;
}

Datum is_sorted(Arguments a) {
  Datum previous;
  for (std::size_t i = 0; i < a[0].get_element_count(); ++i) {
    const Datum item = get_comparable_item(a[0], i);
    if (item.is_error()) return item;
    if (is_less(item, previous)) return Datum::make_bool(false);
    previous = item;
  }
  return Datum::make_bool(true);
}

enum class End : std::uint8_t { First, Last };

template <End end>
Datum find_extremum(Arguments a) {
  if (a[0].get_element_count() == 0) {
    return Datum::make_error(std::string(end == End::First ? "min" : "max") +
                             " called on empty list");
  }
  Datum best;
  for (std::size_t i = 0; i < a[0].get_element_count(); ++i) {
    const Datum item = get_comparable_item(a[0], i);
    if (item.is_error()) return item;
    if (i == 0 || (end == End::First ? is_less(item, best) : is_less(best, item))) best = item;
  }
  return best;
}

Datum add_list_item(const Datum& left, const Datum& right) {
  if (right.is_error()) return right;
  return left.get_kind() == right.get_kind() ? add_numeric_values(left, right)
                                             : make_no_overload_error();
}

// The first item determines the kind, because a list of dyn matches every overload.
template <Kind empty_kind>
Datum sum_items(Arguments a) {
  const Kind kind = a[0].get_element_count() == 0 ? empty_kind : a[0].at(0).get_kind();
  Datum total = kind == Kind::Uint       ? Datum::make_uint(0)
                : kind == Kind::Double   ? Datum::make_double(0)
                : kind == Kind::Duration ? Datum::make_duration(0)
                                         : Datum::make_int(0);
  for (std::size_t i = 0; i < a[0].get_element_count() && !total.is_error(); ++i) {
    total = add_list_item(total, a[0].at(i));
  }
  return total;
}

template <End end>
Datum find_item_index(Arguments a) {
  for (std::size_t step = 0, count = a[0].get_element_count(); step < count; ++step) {
    const std::size_t i = end == End::First ? step : count - 1 - step;
    if (is_equal(a[0].at(i), a[1])) return Datum::make_int(static_cast<std::int64_t>(i));
  }
  return Datum::make_int(-1);
}

constexpr Overload kListOverloads[] = {
    {"<list(A)>.indexOf(A) -> int", find_item_index<End::First>, get_deep_pass_cost},
    {"<list(A)>.lastIndexOf(A) -> int", find_item_index<End::Last>, get_deep_pass_cost},

    {"<list(int)>.sum() -> int", sum_items<Kind::Int>, get_deep_pass_cost},
    {"<list(uint)>.sum() -> uint", sum_items<Kind::Uint>, get_deep_pass_cost},
    {"<list(double)>.sum() -> double", sum_items<Kind::Double>, get_deep_pass_cost},
    {"<list(duration)>.sum() -> duration", sum_items<Kind::Duration>, get_deep_pass_cost},

    {"<list(int)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(uint)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(double)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(bool)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(duration)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(timestamp)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(string)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},
    {"<list(bytes)>.isSorted() -> bool", is_sorted, get_deep_pass_cost},

    {"<list(int)>.min() -> int", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(uint)>.min() -> uint", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(double)>.min() -> double", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(bool)>.min() -> bool", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(duration)>.min() -> duration", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(timestamp)>.min() -> timestamp", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(string)>.min() -> string", find_extremum<End::First>, get_deep_pass_cost},
    {"<list(bytes)>.min() -> bytes", find_extremum<End::First>, get_deep_pass_cost},

    {"<list(int)>.max() -> int", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(uint)>.max() -> uint", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(double)>.max() -> double", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(bool)>.max() -> bool", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(duration)>.max() -> duration", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(timestamp)>.max() -> timestamp", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(string)>.max() -> string", find_extremum<End::Last>, get_deep_pass_cost},
    {"<list(bytes)>.max() -> bytes", find_extremum<End::Last>, get_deep_pass_cost},
};

// A receiver that is not a list is compared with the argument.
Datum includes_value(Arguments a) {
  return Datum::make_bool(a[0].get_kind() == Kind::List
                              ? find_item_index<End::First>(a).get_int() >= 0
                              : is_equal(a[0], a[1]));
}

constexpr Overload kIncludesOverloads[] = {
    {"<dyn>.includes(dyn) -> bool", includes_value, get_deep_pass_cost},
};

}  // namespace

Library get_list_library() { return kListOverloads; }
Library get_includes_library() { return kIncludesOverloads; }

}  // namespace crdsmith::cel
