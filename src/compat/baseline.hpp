#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "compat/finding.hpp"

// Baseline files, which list the findings that a project has accepted.
namespace crdsmith::compat {

// Returns the fields that identify `finding`: `crd`, `version`, `path`, `class` and `message`.
Value to_baseline_entry(const Finding& finding);

std::string format_baseline(std::span<const Finding> findings);

struct BaselineResult {
  std::size_t accepted_count = 0;
  std::size_t unused_entry_count = 0;
};

// Removes the findings that `file` lists. A baseline entry without a message matches any message.
Result<BaselineResult> apply_baseline(std::vector<Finding>& findings, const std::string& file);

}  // namespace crdsmith::compat
