#include "generators/rbac/rbac_generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "generators/header_file.hpp"
#include "generators/package_markers.hpp"
#include "generators/rbac/policy_rules.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

constexpr const char* kRbacMarker = "kubebuilder:rbac";

PolicyRule to_policy_rule(const Value& arguments) {
  const auto get_set = [&](std::string_view name) {
    return PolicyRule::StringSet(std::from_range, arguments[name].texts());
  };
  PolicyRule rule{get_set("groups"), get_set("resources"), get_set("resourceNames"),
                  get_set("urls"), get_set("verbs")};
  if (rule.groups.erase("core") != 0) rule.groups.emplace();
  return rule;
}

// Returns an error if the API server would reject a role that contains `rule`.
Result<> validate_policy_rule(const PolicyRule& rule, bool is_namespaced) {
  if (rule.verbs.empty())
    return make_bad_input_error("the rule has no verbs", "write verbs=get;list;watch, for example");
  if (rule.urls.empty()) {
    if (rule.resources.empty())
      return make_bad_input_error("the rule has no resources", "add resources= or urls=");
    if (rule.groups.empty())
      return make_bad_input_error("the rule has no API group",
                                  "add groups=; the core group is groups=core");
  } else if (is_namespaced) {
    return make_bad_input_error("a Role cannot have urls", "remove the argument namespace");
  } else if (!rule.groups.empty() || !rule.resources.empty() || !rule.resource_names.empty()) {
    return make_bad_input_error("a rule with urls cannot have groups, resources or resourceNames",
                                "write a separate marker for the urls");
  }
  return {};
}

// Returns an error if `item` of the list `argument` contains marker syntax or a trailing comment.
// The API server accepts such a rule, but no request matches it.
Result<> check_rule_item(std::string_view argument, const std::string& item) {
  // A Helm template action is replaced before the role is applied.
  if (item.contains("{{")) return {};
  const auto make_error = [&](std::string hint) {
    return make_bad_input_error(
        fmt::format("no request matches the item \"{}\" of {}", item, argument), std::move(hint));
  };
  if (item.empty() && argument != "groups") return make_error("remove the empty item");
  if (item.contains("//") || item.contains(" /*") || item.contains('#'))
    return make_error("move the comment to its own line");
  if (item.find_first_of(" \t,;'\"[]") == std::string::npos &&
      std::ranges::all_of(item, [](char c) { return formats::is_ascii(c); }))
    return {};
  return make_error(
      fmt::format("write the items without quotes or brackets, and separate them with ;{}",
                  argument == "groups" ? " (the core group is core)" : ""));
}

// Any string is a valid verb, so this function detects only typos of a standard verb: incorrect
// case, transposed letters, or an edit distance of 1 from a verb of more than 4 letters.
Result<> check_verb_for_typo(const std::string& verb) {
  static constexpr auto kStandardVerbs = std::to_array<std::string_view>(
      {"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"});
  if (std::ranges::contains(kStandardVerbs, verb)) return {};
  const std::string lowercase_verb = to_lowercase(verb);
  const auto get_distance = [&](std::string_view standard_verb) -> std::size_t {
    if (std::ranges::is_permutation(lowercase_verb, standard_verb)) return 0;
    return standard_verb.size() > 4 ? compute_edit_distance(lowercase_verb, standard_verb) : 2;
  };
  const std::string_view nearest = std::ranges::min(kStandardVerbs, {}, get_distance);
  if (get_distance(nearest) > 1) return {};
  return make_bad_input_error(fmt::format("the API server never checks the verb \"{}\"", verb),
                              fmt::format("did you mean {}?", nearest));
}

Value make_role(const std::string& namespace_name, const std::string& name,
                const std::vector<PolicyRule>& rules) {
  Value role = Value::map({{"apiVersion", "rbac.authorization.k8s.io/v1"},
                           {"kind", namespace_name.empty() ? "ClusterRole" : "Role"},
                           {"metadata", Value::map()}});
  if (!name.empty()) role.ensure("metadata").ensure("name") = name;
  if (!namespace_name.empty()) role.ensure("metadata").ensure("namespace") = namespace_name;
  for (const PolicyRule& rule : merge_policy_rules(rules))
    role.ensure("rules").append(to_policy_rule_value(rule));
  return role;
}

}  // namespace

void RbacGenerator::register_markers(markers::Registry& registry) const {
  using enum markers::Parameter::Type;
  register_package_marker(registry,
                          {kRbacMarker,
                           markers::kPackage,
                           {{"verbs", Strings},
                            {"groups", Strings, true},
                            {"resources", Strings, true},
                            {"resourceNames", Strings, true},
                            {"urls", Strings, true},
                            {"namespace", String, true},
                            {"roleName", String, true}},
                           "Adds a rule to a ClusterRole, or with a namespace to a Role"});
}

Result<std::vector<GeneratedFile>> RbacGenerator::generate(GenerationContext& context) {
  const markers::MarkerCollector& collector = context.get_marker_collector();
  // The key is the namespace and the name of a role.
  std::map<std::pair<std::string, std::string>, std::vector<PolicyRule>> rules_by_role;
  for (const markers::Marker* marker : TRY(find_package_markers(context, kRbacMarker))) {
    const std::string& namespace_name = marker->arguments["namespace"].text();
    const std::string& role_name = marker->arguments["roleName"].text();
    PolicyRule rule = to_policy_rule(marker->arguments);
    collector.report_if_misuse(*marker, validate_policy_rule(rule, !namespace_name.empty()));
    for (const auto& [argument, items] : {std::pair("groups", &rule.groups),
                                          {"resources", &rule.resources},
                                          {"verbs", &rule.verbs}}) {
      for (const std::string& item : *items) {
        Result<> result = check_rule_item(argument, item);
        if (result && items == &rule.verbs && rule.urls.empty()) result = check_verb_for_typo(item);
        collector.report_if_misuse(*marker, result);
      }
    }
    rules_by_role[{namespace_name, role_name.empty() ? options_.role_name : role_name}].push_back(
        std::move(rule));
  }
  std::vector<GeneratedFile> files;
  if (rules_by_role.empty()) return files;
  std::string content = TRY(
      read_manifest_header(options_.header_file, options_.year, options_.matches_controller_gen));
  for (const auto& [role, rules] : rules_by_role)
    content += "---\n" + to_yaml(make_role(role.first, role.second, rules));
  files.emplace_back(options_.file_name.empty() ? "role.yaml" : options_.file_name,
                     std::move(content));
  return files;
}

}  // namespace crdsmith::generators
