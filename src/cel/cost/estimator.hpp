#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cel/cost/schema_sizes.hpp"
#include "cel/program.hpp"

namespace crdsmith::cel::cost {

struct Estimate {
  std::uint64_t cost = 0;  // The maximum cost of one evaluation.
  // The schema nodes whose sizes were read, in read order and with duplicates. The list does not
  // depend on the value of any size bound.
  std::vector<const schema::Schema*> sized_nodes;
  // Describes the first value that makes `cost` unbounded because its size is unknown, such as "the
  // result of string()". Empty if there is none.
  std::string unsized_value;
};

// Returns the API server's static estimate for `program`, whose variables `self` and `oldSelf` have
// the schema `self`.
Estimate estimate_program(const Program& program, const schema::Schema& self, SchemaSizes& sizes);

}  // namespace crdsmith::cel::cost
