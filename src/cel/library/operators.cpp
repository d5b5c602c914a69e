#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <limits>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"

namespace crdsmith::cel {
namespace {

__extension__ using Int128 = __int128;

constexpr Int128 kSecond = 1'000'000'000;

// Integers, durations and timestamps all fit in 128 bits, so they share one overflow check.
Int128 to_int128(const Datum& value) {
  if (value.get_kind() == Kind::Uint) return value.get_uint();
  if (value.get_kind() != Kind::Timestamp) return value.get_int();
  return value.get_int() * kSecond + value.get_timestamp().nanoseconds;
}

Datum narrow_integer(Int128 value, Kind kind) {
  if (kind == Kind::Uint) {
    if (value < 0 || value > std::numeric_limits<std::uint64_t>::max())
      return Datum::make_error("unsigned integer overflow");
    return Datum::make_uint(static_cast<std::uint64_t>(value));
  }
  const auto narrowed = static_cast<std::int64_t>(value);
  if (narrowed != value) return Datum::make_error("integer overflow");
  return kind == Kind::Int ? Datum::make_int(narrowed) : Datum::make_duration(narrowed);
}

Datum shift_timestamp(const Datum& timestamp, Int128 nanoseconds) {
  const Int128 since_first = to_int128(timestamp) + nanoseconds - kMinTimestampSeconds * kSecond;
  const Int128 seconds = kMinTimestampSeconds + since_first / kSecond;
  if (since_first < 0 || seconds > kMaxTimestampSeconds)
    return Datum::make_error("timestamp overflow");
  return Datum::make_timestamp({static_cast<std::int64_t>(seconds),
                                static_cast<std::int32_t>(since_first % kSecond),
                                timestamp.get_timestamp().utc_offset});
}

template <class Operation>
Datum apply_integer_operation(Arguments a) {
  return narrow_integer(Operation()(to_int128(a[0]), to_int128(a[1])), a[0].get_kind());
}

template <class Operation>
Datum apply_double_operation(Arguments a) {
  return Datum::make_double(Operation()(a[0].get_double(), a[1].get_double()));
}

Datum multiply_integers(Arguments a) {
  Int128 product = 0;
  const bool overflows = __builtin_mul_overflow(to_int128(a[0]), to_int128(a[1]), &product);
  return narrow_integer(overflows ? -1 : product, a[0].get_kind());
}

Datum divide_integers(Arguments a) {
  return a[1].get_int() == 0 ? Datum::make_error("division by zero")
                             : apply_integer_operation<std::divides<>>(a);
}

Datum compute_remainder(Arguments a) {
  if (a[1].get_int() == 0) return Datum::make_error("modulus by zero");
  const Datum quotient = divide_integers(a);
  return quotient.is_error() ? quotient : apply_integer_operation<std::modulus<>>(a);
}

Datum concatenate_texts(Arguments a) {
  const std::string text = std::string(a[0].get_text()).append(a[1].get_text());
  return a[0].get_kind() == Kind::String ? Datum::make_string(text) : Datum::make_bytes(text);
}

Datum is_unequal(Arguments a) {
  const Datum equality = evaluate_equality(a[0], a[1]);
  return equality.is_panic() ? equality
                             : Datum::make_bool(equality.is_error() || !equality.get_bool());
}

Datum is_in_list(Arguments a) {
  Datum result = Datum::make_bool(false);
  for (std::size_t i = 0, count = a[1].get_element_count(); i < count; ++i) {
    const Datum equality = a[1].get_schema() != nullptr ? evaluate_equality(a[1].at(i), a[0])
                                                        : evaluate_equality(a[0], a[1].at(i));
    if (equality.is_error() && !result.is_error() && a[1].get_schema() != nullptr)
      result = equality;
    if (!equality.is_error() && equality.get_bool()) return equality;
  }
  return result;
}

Datum is_in_map(Arguments a) {
  const std::optional<Datum> found = a[1].find(a[0]);
  return found && found->is_error() ? *found : Datum::make_bool(found.has_value());
}

Datum get_size(Arguments a) {
  return Datum::make_int(static_cast<std::int64_t>(a[0].get_cost_size()));
}

template <bool (*Predicate)(std::partial_ordering)>
Datum evaluate_ordering(Arguments a) {
  const std::partial_ordering order =
      compare_values(a[0], a[1]).value_or(std::partial_ordering::unordered);
  if (order == std::partial_ordering::unordered)
    return Datum::make_error("NaN values cannot be ordered");
  return Datum::make_bool(Predicate(order));
}

std::uint64_t get_min_size_cost(Arguments a, const Datum&) {
  return get_core_traversal_cost(std::min(a[0].get_cost_size(), a[1].get_cost_size()));
}
std::uint64_t get_equality_cost(Arguments a, const Datum& result) {
  const bool is_constant_cost =
      a[0].get_kind() == Kind::Opaque && is_change_active(k8s::Change::CostOfLibraryEquality);
  return is_constant_cost ? 1 : get_min_size_cost(a, result);
}
std::uint64_t get_total_size_cost(Arguments a, const Datum&) {
  return get_core_traversal_cost(a[0].get_cost_size() + a[1].get_cost_size());
}
std::uint64_t get_list_search_cost(Arguments a, const Datum&) { return a[1].get_element_count(); }

constexpr Overload kFixedOverloads[] = {
    {"!_(bool) -> bool", [](Arguments a) { return Datum::make_bool(!a[0].get_bool()); }},
    {"-_(int) -> int", [](Arguments a) { return narrow_integer(-to_int128(a[0]), Kind::Int); }},
    {"-_(double) -> double", [](Arguments a) { return Datum::make_double(-a[0].get_double()); }},
    {"_==_(T, T) -> bool", [](Arguments a) { return evaluate_equality(a[0], a[1]); },
     get_equality_cost},
    {"_!=_(T, T) -> bool", is_unequal, get_min_size_cost},
    {"_+_(int, int) -> int", apply_integer_operation<std::plus<>>},
    {"_+_(uint, uint) -> uint", apply_integer_operation<std::plus<>>},
    {"_+_(double, double) -> double", apply_double_operation<std::plus<>>},
    {"_+_(string, string) -> string", concatenate_texts, get_total_size_cost},
    {"_+_(bytes, bytes) -> bytes", concatenate_texts, get_total_size_cost},
    {"_+_(list(T), list(T)) -> list(T)", [](Arguments a) { return concatenate_lists(a[0], a[1]); }},
    {"_+_(duration, duration) -> duration", apply_integer_operation<std::plus<>>},
    {"_+_(timestamp, duration) -> timestamp",
     [](Arguments a) { return shift_timestamp(a[0], to_int128(a[1])); }},
    {"_+_(duration, timestamp) -> timestamp",
     [](Arguments a) { return shift_timestamp(a[1], to_int128(a[0])); }},
    {"_-_(int, int) -> int", apply_integer_operation<std::minus<>>},
    {"_-_(uint, uint) -> uint", apply_integer_operation<std::minus<>>},
    {"_-_(double, double) -> double", apply_double_operation<std::minus<>>},
    {"_-_(duration, duration) -> duration", apply_integer_operation<std::minus<>>},
    {"_-_(timestamp, timestamp) -> duration", apply_integer_operation<std::minus<>>},
    {"_-_(timestamp, duration) -> timestamp",
     [](Arguments a) { return shift_timestamp(a[0], -to_int128(a[1])); }},
    {"_*_(int, int) -> int", multiply_integers},
    {"_*_(uint, uint) -> uint", multiply_integers},
    {"_*_(double, double) -> double", apply_double_operation<std::multiplies<>>},
    {"_/_(int, int) -> int", divide_integers},
    {"_/_(uint, uint) -> uint", divide_integers},
    {"_/_(double, double) -> double", apply_double_operation<std::divides<>>},
    {"_%_(int, int) -> int", compute_remainder},
    {"_%_(uint, uint) -> uint", compute_remainder},
    {"@in(T, list(T)) -> bool", is_in_list, get_list_search_cost},
    {"@in(K, map(K, V)) -> bool", is_in_map},
    {"type(T) -> type(T)",
     [](Arguments a) { return Datum::make_view(a[0].get_type_name(), Kind::Type); }},
    // The evaluator implements these overloads directly.
    {"_?_:_(bool, T, T) -> T", nullptr},
    {"_[_](list(T), int) -> T", nullptr},
    {"_[_](map(K, V), K) -> V", nullptr},
};

struct Operators {
  Operators() {
    for (const char* type : {"string", "bytes", "list(T)", "map(K, V)"}) {
      add_overload(fmt::format("size({}) -> int", type), get_size);
      add_overload(fmt::format("<{}>.size() -> int", type), get_size);
    }
    add_ordering_overloads("<", evaluate_ordering<std::is_lt>);
    add_ordering_overloads("<=", evaluate_ordering<std::is_lteq>);
    add_ordering_overloads(">", evaluate_ordering<std::is_gt>);
    add_ordering_overloads(">=", evaluate_ordering<std::is_gteq>);
    // The first matching overload binds an operand's unknown type, so `overloads` is sorted in the
    // API server's order.
    std::ranges::sort(overloads, {},
                      [](const Overload& it) { return std::string_view(it.signature); });
  }

  void add_overload(std::string signature, decltype(Overload::call) call,
                    decltype(Overload::cost) cost = nullptr) {
    overloads.push_back({signatures.emplace_back(std::move(signature)).c_str(), call, cost});
  }

  void add_ordering_overloads(std::string_view symbol, decltype(Overload::call) call) {
    for (const char* left : {"int", "uint", "double"}) {
      for (const char* right : {"int", "uint", "double"})
        add_overload(fmt::format("_{}_({}, {}) -> bool", symbol, left, right), call);
    }
    for (const char* type : {"bool", "string", "bytes", "duration", "timestamp"}) {
      add_overload(fmt::format("_{0}_({1}, {1}) -> bool", symbol, type), call, get_min_size_cost);
    }
  }

  std::deque<std::string> signatures;
  std::vector<Overload> overloads{std::begin(kFixedOverloads), std::end(kFixedOverloads)};
};

}  // namespace

Datum add_numeric_values(const Datum& left, const Datum& right) {
  const std::array operands = {left, right};
  return left.get_kind() == Kind::Double ? apply_double_operation<std::plus<>>(operands)
                                         : apply_integer_operation<std::plus<>>(operands);
}

Library get_operator_library() {
  static const Operators kOperators;
  return kOperators.overloads;
}

}  // namespace crdsmith::cel
