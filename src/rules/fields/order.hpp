#pragma once

#include <vector>

#include "rules/fields/rule.hpp"

namespace crdsmith::rules {

// Sorts `rules` topologically: each field rule follows those that write its input, and defaults are
// last. Other rules keep their order. Returns an error if two rules contradict each other.
Result<std::vector<const Rule*>> sort_rules_for_normalization(
    const std::vector<const Rule*>& rules);

// Returns `rules`, the result of `sort_rules_for_normalization`, in the order in which they edit a
// schema.
std::vector<const Rule*> sort_rules_for_decoration(const std::vector<const Rule*>& rules);

}  // namespace crdsmith::rules
