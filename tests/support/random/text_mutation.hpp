#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace crdsmith::testing {

// Returns `examples`, followed by `count` strings that each have a small edit distance from one
// example. An edit removes characters, or inserts a substring of another example or a character
// that parsers often mishandle.
std::vector<std::string> mutate_examples(const std::vector<std::string>& examples,
                                         std::size_t count, std::mt19937& engine);

}  // namespace crdsmith::testing
