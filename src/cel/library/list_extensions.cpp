#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "cel/program.hpp"

// CEL's lists extension.
namespace crdsmith::cel {
namespace {

// Returns the cost of creating a list and visiting `visits` items.
std::uint64_t get_list_build_cost(double visits) {
  constexpr std::uint64_t kCallAndList = 11;
  return static_cast<std::uint64_t>(std::clamp(visits, 0.0, 1e18)) + kCallAndList;
}

std::uint64_t get_result_size_cost(Arguments, const Datum& result) {
  return get_list_build_cost(static_cast<double>(result.get_cost_size()));
}

// Returns the cost of comparing all pairs of items of the last argument.
std::uint64_t get_pairwise_cost(Arguments a, const Datum& = {}) {
  const Datum& list = a.back();
  const Kind kind = list.get_element_count() == 0 ? Kind::Null : list.at(0).get_kind();
  const double factor = kind == Kind::String || kind == Kind::Bytes ? 2.1 : 2;
  return get_list_build_cost(
      static_cast<double>(list.get_element_count() * list.get_element_count()) * factor);
}

// Returns an empty string if the argument of lists.range is valid.
std::string get_range_size_error(Arguments a) {
  constexpr std::int64_t kMaxSize = 1'000'000;
  const std::int64_t size = a[0].get_int();
  if (!is_change_active(k8s::Change::CelRangeLimits) || (size >= 0 && size <= kMaxSize)) return {};
  return size < 0
             ? fmt::format("lists.range: size must be non-negative, got {}", size)
             : fmt::format("lists.range: size {} exceeds maximum allowed ({})", size, kMaxSize);
}

std::uint64_t get_range_cost(Arguments a, const Datum& = {}) {
  return get_list_build_cost(get_range_size_error(a).empty() ? static_cast<double>(a[0].get_int())
                                                             : 1);
}

Datum make_range(Arguments a) {
  if (const std::string error = get_range_size_error(a); !error.empty())
    return Datum::make_error(error);
  if (get_range_cost(a) > kCallCostLimit) return make_cost_limit_error();
  std::vector<Datum> numbers;
  numbers.reserve(std::max<std::int64_t>(a[0].get_int(), 0));
  for (std::int64_t i = 0; i < a[0].get_int(); ++i) numbers.push_back(Datum::make_int(i));
  return Datum::make_list(numbers);
}

Datum slice_list(Arguments a) {
  const std::int64_t start = a[1].get_int();
  const std::int64_t end = a[2].get_int();
  const auto fail = [&](std::string_view reason) {
    return Datum::make_error(fmt::format("cannot slice({}, {}), {}", start, end, reason));
  };
  if (start < 0 || end < 0) return fail("negative indexes not supported");
  if (start > end) return fail("start index must be less than or equal to end index");
  if (a[2].get_uint() > a[0].get_element_count())
    return fail(fmt::format("list is length {}", a[0].get_element_count()));
  std::vector<Datum> items;
  for (std::int64_t i = start; i < end; ++i) items.push_back(a[0].at(i));
  return Datum::make_list(items);
}

Datum reverse_list(Arguments a) {
  std::vector<Datum> items = a[0].get_items();
  std::ranges::reverse(items);
  return Datum::make_list(items);
}

std::int64_t get_flatten_depth(Arguments a) { return a.size() > 1 ? a[1].get_int() : 1; }

std::uint64_t get_flatten_cost(Arguments a, const Datum&) {
  return get_list_build_cost(static_cast<double>(a[0].get_element_count()) *
                             static_cast<double>(get_flatten_depth(a)));
}

// Each item and nested list decrements `remaining_count`. Returns false if `remaining_count` is
// exhausted.
bool append_flattened_items(const Datum& list, std::int64_t depth, std::vector<Datum>& items,
                            std::size_t& remaining_count) {
  for (std::size_t i = 0; i < list.get_element_count(); ++i) {
    if (remaining_count-- == 0 || !Arena::get_current_arena().consume_step()) return false;
    const Datum item = list.at(i);
    if (item.get_kind() != Kind::List || depth == 0) {
      items.push_back(item);
    } else if (!append_flattened_items(item, depth - 1, items, remaining_count)) {
      return false;
    }
  }
  return true;
}

Datum flatten_list(Arguments a) {
  if (get_flatten_depth(a) < 0) return Datum::make_error("level must be non-negative");
  std::vector<Datum> items;
  std::size_t remaining_count = kMaxResultBytes / sizeof(Datum);
  return append_flattened_items(a[0], get_flatten_depth(a), items, remaining_count)
             ? Datum::make_list(items)
             : make_size_limit_error();
}

Datum remove_duplicates(Arguments a) {
  if (get_pairwise_cost(a) > kCallCostLimit) return make_cost_limit_error();
  std::vector<Datum> unique_items;
  for (const Datum& item : a[0].get_items()) {
    if (std::ranges::none_of(unique_items,
                             [&](const Datum& seen) { return is_equal(item, seen); })) {
      unique_items.push_back(item);
    }
  }
  return Datum::make_list(unique_items);
}

// Sorts the list `a[0]` by the keys in `a.back()`. An item whose key is NaN is not moved, as in the
// API server.
Datum sort_list(Arguments a) {
  if (get_pairwise_cost(a) > kCallCostLimit) return make_cost_limit_error();
  std::vector<Datum> items = a[0].get_items();
  std::vector<Datum> keys = a.back().get_items();
  if (keys.size() != items.size()) return make_no_overload_error();
  if (!keys.empty() && !compare_values(keys[0], keys[0])) {
    return Datum::make_error("list elements must be comparable");
  }
  // The cost limit allows about 700 items, so insertion sort is sufficient.
  for (std::size_t next = 1; next < keys.size(); ++next) {
    if (keys[next].get_kind() != keys[0].get_kind()) {
      return Datum::make_error("list elements must have the same type");
    }
    for (std::size_t i = next; i > 0; --i) {
      if (compare_values(keys[i], keys[i - 1]) != std::partial_ordering::less) break;
      std::swap(keys[i], keys[i - 1]);
      std::swap(items[i], items[i - 1]);
    }
  }
  return Datum::make_list(items);
}

constexpr Overload kListExtensionOverloads[] = {
    {"lists.range(int) -> list(int)", make_range, get_range_cost},
    {"<list(T)>.slice(int, int) -> list(T)", slice_list, get_result_size_cost},
    {"<list(T)>.reverse() -> list(T)", reverse_list, get_result_size_cost},
    {"<list(list(T))>.flatten() -> list(T)", flatten_list, get_flatten_cost},
    {"<list(dyn)>.flatten(int) -> list(dyn)", flatten_list, get_flatten_cost},
    {"<list(T)>.distinct() -> list(T)", remove_duplicates, get_pairwise_cost},

    {"<list(int)>.sort() -> list(int)", sort_list, get_pairwise_cost},
    {"<list(uint)>.sort() -> list(uint)", sort_list, get_pairwise_cost},
    {"<list(double)>.sort() -> list(double)", sort_list, get_pairwise_cost},
    {"<list(bool)>.sort() -> list(bool)", sort_list, get_pairwise_cost},
    {"<list(duration)>.sort() -> list(duration)", sort_list, get_pairwise_cost},
    {"<list(timestamp)>.sort() -> list(timestamp)", sort_list, get_pairwise_cost},
    {"<list(string)>.sort() -> list(string)", sort_list, get_pairwise_cost},
    {"<list(bytes)>.sort() -> list(bytes)", sort_list, get_pairwise_cost},

    {"<list(T)>.@sortByAssociatedKeys(list(int)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(uint)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(double)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(bool)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(duration)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(timestamp)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(string)) -> list(T)", sort_list, get_pairwise_cost},
    {"<list(T)>.@sortByAssociatedKeys(list(bytes)) -> list(T)", sort_list, get_pairwise_cost},
};

}  // namespace

Library get_list_extension_library() { return kListExtensionOverloads; }

}  // namespace crdsmith::cel
