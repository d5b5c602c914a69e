#include "generators/rbac/policy_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

namespace crdsmith::generators {
namespace {

// Replaces the rules that differ only in `member` by one rule with the union of that member.
std::vector<PolicyRule> merge_rules_by_member(std::vector<PolicyRule> rules,
                                              PolicyRule::StringSet PolicyRule::* member) {
  std::map<PolicyRule, PolicyRule::StringSet> unions;
  for (PolicyRule& rule : rules) {
    PolicyRule::StringSet values = std::exchange(rule.*member, {});
    unions[std::move(rule)].merge(values);
  }
  rules.clear();
  for (auto& [rule, values] : unions) rules.emplace_back(rule).*member = std::move(values);
  return rules;
}

// The separators determine the order, in which "a&b" follows "a" and precedes "a/status".
std::string format_rule_sort_key(const PolicyRule& rule) {
  return fmt::format("{} + {} + {} + {}", fmt::join(rule.groups, "&"),
                     fmt::join(rule.resources, "&"), fmt::join(rule.resource_names, "&"),
                     fmt::join(rule.urls, "&"));
}

}  // namespace

std::vector<PolicyRule> merge_policy_rules(const std::vector<PolicyRule>& rules) {
  std::vector<PolicyRule> merged;
  for (const PolicyRule& rule : rules) {
    if (rule.resources.empty()) merged.push_back(rule);
    for (const std::string& resource : rule.resources)
      merged.emplace_back(rule).resources = {resource};
  }
  merged = merge_rules_by_member(std::move(merged), &PolicyRule::verbs);
  for (const auto member : {&PolicyRule::resources, &PolicyRule::groups, &PolicyRule::urls}) {
    // A merged rule may differ from another rule only in its verbs. controller-gen then retains one
    // of the two rules nondeterministically, which drops permissions.
    merged =
        merge_rules_by_member(merge_rules_by_member(std::move(merged), member), &PolicyRule::verbs);
  }
  for (PolicyRule& rule : merged) {
    if (rule.verbs.contains("*")) rule.verbs = {"*"};
  }
  std::ranges::stable_sort(merged, {}, format_rule_sort_key);
  return merged;
}

Value to_policy_rule_value(const PolicyRule& rule) {
  Value value = Value::map({{"verbs", Value()}});
  for (const auto& [key, texts] : {std::pair("apiGroups", &rule.groups),
                                   {"resources", &rule.resources},
                                   {"resourceNames", &rule.resource_names},
                                   {"nonResourceURLs", &rule.urls},
                                   {"verbs", &rule.verbs}}) {
    for (const std::string& text : *texts) value.ensure(key).append(text);
  }
  return value;
}

}  // namespace crdsmith::generators
