#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/output/console.hpp"
#include "compat/finding.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::cli {

// Returns, for example, "v1 spec.size: the maximum changes from 10 to 5 (2 objects: a, b)".
std::string format_finding(const compat::Finding& finding);

struct CheckReport {
  std::span<const compat::Finding> findings;
  std::function<bool(const compat::Finding&)> is_failure;
  std::span<const schema::Manifest> new_crds;  // Provides the source locations of findings.
  std::size_t crd_count = 0;
  std::size_t accepted_count = 0;

  // `format` is "text", "json", "markdown", "sarif" or "github".
  Result<> print_report(std::string_view format) const;
};

}  // namespace crdsmith::cli
