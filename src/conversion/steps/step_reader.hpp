#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "conversion/steps/step.hpp"
#include "rules/rule_file.hpp"

// Parses the `versions` section of a rules file. Each call returns new, unbound steps.
namespace crdsmith::conversion {

// One item of `versions:`.
struct VersionSteps {
  std::string from;
  std::string to;
  std::string location;
  Steps steps;
};

Result<std::vector<VersionSteps>> read_version_steps(const rules::RuleFile& file);

// Returns the conversion steps of the `versions:` item at `entry_index`. Each edge that uses an
// item binds its own copy.
Result<Steps> read_entry_steps(const rules::RuleFile& file, std::size_t entry_index);

}  // namespace crdsmith::conversion
