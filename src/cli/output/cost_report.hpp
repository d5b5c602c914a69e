#pragma once

#include <string>

#include "validation/cost/cost_report.hpp"

namespace crdsmith::cli {

// Returns escaped lines with a table for each schema of `report`, or an empty string if it has no
// schema. `file` contains the CRD.
std::string format_cost_report(const std::string& file, const validation::cost::CostReport& report);

// Returns `report` in the JSON format of docs/cel-cost.md.
Value serialize_cost_report(const std::string& file, const validation::cost::CostReport& report);

}  // namespace crdsmith::cli
