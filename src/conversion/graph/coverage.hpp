#pragma once

#include <map>
#include <string>

#include "conversion/steps/step.hpp"

namespace crdsmith::conversion {

// The result of comparing a version's type tree, after the steps, with the target version's.
struct Coverage {
  // Error messages, keyed by the path in the source version.
  std::map<std::string, std::string> problems;
  // Steps that remove the emptied objects and nulls that the target cannot represent.
  Steps prune_steps;
};

// `target_version` is the name of `target` in messages.
Coverage check_coverage(const TypeNode& converted, const TypeNode& target,
                        const std::string& target_version);

}  // namespace crdsmith::conversion
