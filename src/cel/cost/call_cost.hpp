#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "cel/cost/operand.hpp"

namespace crdsmith::cel::cost {

inline constexpr std::uint64_t kListCreationCost = 10;

struct CallCost {
  std::uint64_t cost = 1;  // Excludes the cost of the arguments.
  std::optional<Size> result_size;
};

// Returns the maximum cost among the overloads of `call`, and the merged size of their results. For
// a method, the first of `arguments` is the receiver. For the sortBy macro, `arguments` contains
// the list and its sort keys.
CallCost estimate_call_cost(const Expression& call, std::span<Operand> arguments,
                            SizeResolver& resolver);

}  // namespace crdsmith::cel::cost
