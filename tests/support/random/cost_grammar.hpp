#pragma once

#include <string_view>
#include <vector>

namespace crdsmith::testing {

// The productions of one CEL type. In a production, `$x` is an expression of the type x, `$R` is a
// list or map of any type, and `$X` is a field of any type. `$1` and `$2` declare one or two
// variables over the preceding expression.
struct CostProductions {
  std::vector<std::string_view> literals;
  std::vector<std::string_view> compounds;
};

// `type` is one of:
//   b bool, i int, u uint, d double, s string, y bytes, e duration, t timestamp, z dyn,
//   S list(string), I list(int), N list(list(string)), M map(string, string),
//   o optional(string), p optional(int), O optional(list(string)),
//   U URL, Q quantity, A IP, C CIDR, V semantic version, F named format.
const CostProductions& get_cost_productions(char type);

}  // namespace crdsmith::testing
