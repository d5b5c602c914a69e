#pragma once

#include <span>
#include <vector>

#include "conversion/graph/version_edge.hpp"
#include "rules/rule_file.hpp"

namespace crdsmith::conversion {

// Returns the edges of a spanning tree of `versions`. `rules` may be null.
Result<std::vector<VersionEdge>> build_version_graph(const rules::RuleFile* rules,
                                                     std::span<const Version> versions);

}  // namespace crdsmith::conversion
