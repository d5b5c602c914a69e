#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "cel/environment.hpp"
#include "cel/eval/datum.hpp"

namespace crdsmith::cel {

// The receiver is first. No argument is an error, and each has the kind that the signature
// declares; the items of a list may be of any kind.
using Arguments = std::span<const Datum>;

struct Overload {
  // A signature such as "size(list(T)) -> int", "<string>.charAt(int) -> string" for a method, or
  // "sets.contains(list(T), list(T)) -> bool". One capital letter is a type parameter. The other
  // types are dyn, null, bool, int, uint, double, string, bytes, duration, timestamp, list(T),
  // map(K, V), optional(T) and type(T); any other name is an Opaque type. If several overloads
  // match arguments of type dyn, the first is called.
  const char* signature;
  Datum (*call)(Arguments);
  // Returns the API server's cost of the call. If nullptr, the cost is 1.
  std::uint64_t (*cost)(Arguments, const Datum& result) = nullptr;
};

// Returns the API server's cost of traversing `size` characters or items: size / 10, rounded up.
inline std::uint64_t get_traversal_cost(std::uint64_t size) {
  return static_cast<std::uint64_t>(__builtin_ceil(static_cast<double>(size) * 0.1));
}

inline Datum make_no_overload_error() { return Datum::make_overload_error({}); }
// Returns the error for an evaluation that has exceeded or will exceed the cost limit.
inline Datum make_cost_limit_error() {
  return Datum::make_view("operation cancelled: actual cost limit exceeded", Kind::Error);
}

// The cost of a call is added only after the call returns, so a call fails if its result exceeds
// kMaxResultBytes.
inline constexpr std::size_t kMaxResultBytes = std::size_t{64} << 20U;
std::string format_size_limit_message();
inline Datum make_size_limit_error() { return Datum::make_error(format_size_limit_message()); }

// Returns true if the fully expanded `datum` is within the size and depth limits. A list may refer
// to another list many times, so a low-cost Datum can expand to a string or Value of any size.
bool is_within_result_limits(const Datum& datum);

inline bool is_map(Kind kind) { return kind == Kind::Map || kind == Kind::Object; }

using Library = std::span<const Overload>;

struct VersionedLibrary {
  Library overloads;
  // If nullptr, every environment declares the overloads.
  bool (*is_declared)(Environment) = nullptr;
};

std::span<const VersionedLibrary> get_libraries();
// Returns the compile error of the regular expression `expression`, or "" if it is valid.
std::string get_pattern_error(std::string_view expression);

}  // namespace crdsmith::cel
