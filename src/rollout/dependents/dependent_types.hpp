#pragma once

#include <string>
#include <vector>

#include "client/discovery.hpp"

namespace crdsmith::rollout {

// Returns whether RunOptions::dependent_types disables the scan.
inline bool is_scan_disabled(const std::vector<std::string>& dependent_types) {
  return dependent_types == std::vector<std::string>{"none"};
}

// Returns the part of `discovery` that RunOptions::dependent_types selects. Without a list of
// types, it selects every type that the garbage collector tracks.
Result<client::Discovery> select_dependent_types(client::Discovery discovery,
                                                 const std::vector<std::string>& dependent_types);

}  // namespace crdsmith::rollout
