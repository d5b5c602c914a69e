#pragma once

#include <set>
#include <string>
#include <vector>

#include "value/value.hpp"

namespace crdsmith::generators {

struct PolicyRule {
  using StringSet = std::set<std::string>;

  StringSet groups;
  StringSet resources;
  StringSet resource_names;
  StringSet urls;
  StringSet verbs;

  auto operator<=>(const PolicyRule&) const = default;
};

// Returns `rules` merged and sorted as controller-gen does. A rule that contains the verb "*" keeps
// only that verb.
std::vector<PolicyRule> merge_policy_rules(const std::vector<PolicyRule>& rules);

// Returns `rule` as an element of a role's `rules`.
Value to_policy_rule_value(const PolicyRule& rule);

}  // namespace crdsmith::generators
