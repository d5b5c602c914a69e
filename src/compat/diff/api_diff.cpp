#include "compat/diff/api_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "compat/diff/messages.hpp"
#include "compat/diff/obligations.hpp"

namespace crdsmith::compat {
namespace {

using schema::Crd;

Finding make_api_finding(std::string version, std::string message) {
  return {.version = std::move(version), .kind = FindingClass::Api, .message = std::move(message)};
}

// Returns spec.names with the defaults that the API server applies.
Value get_defaulted_names(const Crd& crd) {
  Value names = crd.get_spec()["names"];
  if (names["singular"].text().empty()) names.ensure("singular") = to_lowercase(crd.get_kind());
  if (names["listKind"].text().empty()) names.ensure("listKind") = crd.get_kind() + "List";
  return names;
}

void compare_names(const Crd& old_crd, const Crd& new_crd, std::vector<Finding>& findings) {
  if (old_crd.get_spec()["scope"] != new_crd.get_spec()["scope"]) {
    findings.push_back(make_api_finding(
        "", format_change("the scope", old_crd.get_spec()["scope"], new_crd.get_spec()["scope"])));
  }
  const Value old_names = get_defaulted_names(old_crd);
  const Value new_names = get_defaulted_names(new_crd);
  for (const auto& [key, old_value] : old_names.members()) {
    if (old_value.is_string() && old_value != new_names[key])
      findings.push_back(
          make_api_finding("", format_change("names." + key, old_value, new_names[key])));
    for (const Value& name : old_value.items()) {
      if (!std::ranges::contains(new_names[key].items(), name))
        findings.push_back(make_api_finding(
            "", fmt::format("names.{} loses {}", key, format_truncated_json(name))));
    }
  }
}

void compare_endpoints(const Crd& old_crd, const Crd& new_crd, const std::string& version,
                       std::vector<Finding>& findings) {
  const Value& old_entry = old_crd.get_version(version);
  const Value& new_entry = new_crd.get_version(version);
  for (const auto& [name, old_value] : old_entry["subresources"].members()) {
    const Value& new_value = new_entry["subresources"][name];
    if (old_value.is_null()) continue;
    if (new_value.is_null())
      findings.push_back(
          make_api_finding(version, fmt::format("the {} subresource is removed", name)));
    for (const auto& [key, path] :
         new_value.is_null() ? std::span<const Member>() : old_value.members()) {
      if (path != new_value[key])
        findings.push_back(make_api_finding(
            version, format_change(fmt::format("{}.{}", name, key), path, new_value[key])));
    }
  }
  const Value& root = old_entry["schema"]["openAPIV3Schema"];
  const bool stored_status = !old_crd.is_pruning_enabled() ||
                             !root["additionalProperties"].is_null() ||
                             root["properties"]["status"].is_map() ||
                             root["x-kubernetes-preserve-unknown-fields"].is_true();
  if (stored_status && old_entry["subresources"]["status"].is_null() &&
      new_entry["subresources"]["status"].is_map()) {
    findings.push_back(make_api_finding(
        version, "status becomes a subresource, so a write to the object no longer sets it"));
  }
  for (const Value& field : old_entry["selectableFields"].items()) {
    if (std::ranges::contains(new_entry["selectableFields"].items(), field)) continue;
    findings.push_back(make_api_finding(
        version,
        fmt::format("{} can no longer be selected on", format_truncated_json(field["jsonPath"]))));
  }
}

// Returns the paths that only one of `version` and the storage version can represent.
std::set<Path> find_unconverted_fields(const Crd& crd, const std::string& version) {
  const std::string storage = crd.get_storage_version();
  if (crd.has_conversion_webhook() || !crd.is_served(version) ||
      equals_ignoring_descriptions(crd.get_openapi_schema(version),
                                   crd.get_openapi_schema(storage)))
    return {};
  const schema::Schema served = crd.build_schema(version);
  const schema::Schema stored = crd.build_schema(storage);
  std::set<Path> paths;
  for (const SchemaDiff& diff :
       {compare_schemas(served, stored), compare_schemas(stored, served)}) {
    for (const Obligation& obligation : diff.obligations) {
      const bool is_retyped = obligation.kind == Obligation::Kind::SatisfiesKeywords &&
                              obligation.keywords->type != schema::Schema::Type::Any &&
                              obligation.old_node->type != obligation.new_node->type;
      if (obligation.kind == Obligation::Kind::IsAbsent || is_retyped)
        paths.insert(obligation.path);
    }
  }
  return paths;
}

void compare_conversion(const Crd& old_crd, const Crd& new_crd, const std::string& version,
                        std::vector<Finding>& findings) {
  const std::set<Path> new_paths = find_unconverted_fields(new_crd, version);
  if (new_paths.empty()) return;
  // Skips differences that `old_crd` already has, even if the served and storage versions were
  // swapped.
  std::set<Path> old_paths;
  if (old_crd.is_served(version)) {
    for (const std::string& name : {version, new_crd.get_storage_version()})
      old_paths.merge(find_unconverted_fields(old_crd, name));
  }
  for (const Path& path : new_paths) {
    if (old_paths.contains(path)) continue;
    findings.push_back(make_api_finding(
        version,
        fmt::format("it differs from the storage version {} here, and there is no conversion",
                    new_crd.get_storage_version())));
    findings.back().path = path;
  }
}

// Only a CRD from a cluster has storedVersions.
bool may_be_stored_version(const Crd& crd, const std::string& version) {
  const std::vector<std::string> stored = crd.get_stored_versions();
  return stored.empty() || std::ranges::contains(stored, version);
}

bool are_equivalent(const Value& first, const Value& second, bool has_property_keys) {
  if (first.is_list() && second.is_list())
    return std::ranges::equal(first.items(), second.items(), equals_ignoring_descriptions);
  if (!first.is_map() || !second.is_map()) return first == second;
  const auto is_significant = [&](const Member& member) {
    return has_property_keys || member.key != "description";
  };
  return std::ranges::equal(
      first.members() | std::views::filter(is_significant),
      second.members() | std::views::filter(is_significant), [&](const Member& a, const Member& b) {
        const bool is_data = !has_property_keys && (a.key == "default" || a.key == "enum");
        return a.key == b.key &&
               (is_data ? a.value == b.value
                        : are_equivalent(a.value, b.value,
                                         !has_property_keys && a.key == "properties"));
      });
}

}  // namespace

bool equals_ignoring_descriptions(const Value& first, const Value& second) {
  return are_equivalent(first, second, false);
}

std::vector<Finding> compare_apis(const Crd& old_crd, const Crd& new_crd) {
  std::vector<Finding> findings;
  compare_names(old_crd, new_crd, findings);
  for (const std::string& version : old_crd.get_version_names()) {
    if (old_crd.is_served(version) && new_crd.is_served(version)) {
      compare_endpoints(old_crd, new_crd, version, findings);
    } else if (old_crd.is_served(version) ||
               (version == old_crd.get_storage_version() && !new_crd.has_version(version))) {
      findings.push_back(make_api_finding(version, new_crd.has_version(version)
                                                       ? "the version is no longer served"
                                                       : "the version is removed"));
    } else if (!new_crd.has_version(version) && may_be_stored_version(old_crd, version)) {
      findings.push_back(
          make_api_finding(version,
                           "the unserved version is removed, which the API server refuses while "
                           "status.storedVersions lists it"));
    }
  }
  for (const std::string& version : new_crd.get_served_versions())
    compare_conversion(old_crd, new_crd, version, findings);
  return findings;
}

}  // namespace crdsmith::compat
