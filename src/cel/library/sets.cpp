#include <algorithm>
#include <cstdint>
#include <vector>

#include "cel/library/libraries.hpp"
#include "cel/program.hpp"

namespace crdsmith::cel {
namespace {

template <std::uint64_t directions>
std::uint64_t get_set_comparison_cost(Arguments a, const Datum& = {}) {
  return 1 + directions * a[0].get_element_count() * a[1].get_element_count();
}

// Returns true if `list` has an item whose membership in `others` equals `is_member`.
bool has_item_with_membership(const Datum& list, bool is_member, const Datum& others) {
  if (list.get_element_count() == 0 || others.get_element_count() == 0)
    return list.get_element_count() > 0 && !is_member;
  const std::vector<Datum> candidates = others.get_items();
  return std::ranges::any_of(list.get_items(), [&](const Datum& item) {
    return is_member == std::ranges::any_of(
                            candidates, [&](const Datum& other) { return is_equal(item, other); });
  });
}

bool contains_all_items(const Datum& superset, const Datum& subset) {
  return !has_item_with_membership(subset, false, superset);
}
bool has_intersection(const Datum& left, const Datum& right) {
  return has_item_with_membership(left, true, right);
}
bool is_equivalent(const Datum& one, const Datum& other) {
  return contains_all_items(one, other) && contains_all_items(other, one);
}

template <bool (*test)(const Datum&, const Datum&)>
Datum evaluate_set_predicate(Arguments a) {
  return get_set_comparison_cost<1>(a) > kCallCostLimit ? make_cost_limit_error()
                                                        : Datum::make_bool(test(a[0], a[1]));
}

constexpr Overload kSetOverloads[] = {
    {"sets.contains(list(T), list(T)) -> bool", evaluate_set_predicate<contains_all_items>,
     get_set_comparison_cost<1>},
    {"sets.intersects(list(T), list(T)) -> bool", evaluate_set_predicate<has_intersection>,
     get_set_comparison_cost<1>},
    {"sets.equivalent(list(T), list(T)) -> bool", evaluate_set_predicate<is_equivalent>,
     get_set_comparison_cost<2>},
};

}  // namespace

Library get_set_library() { return kSetOverloads; }

}  // namespace crdsmith::cel
