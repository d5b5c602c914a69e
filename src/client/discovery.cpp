#include "client/discovery.hpp"

#include "k8s/object_meta.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace crdsmith::client {
namespace {

constexpr const char* kAggregated =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

void add_group(const Value& group, Discovery& discovery) {
  const std::string& name = k8s::get_name(group);
  std::set<std::string> plurals;
  for (const Value& version : group["versions"].items()) {
    const std::string api_version = (name.empty() ? "" : name + "/") + version["version"].text();
    if (version["freshness"].text() == "Stale") discovery.stale_api_versions.push_back(api_version);
    for (const Value& type : version["resources"].items()) {
      const std::string& plural = type["resource"].text();
      if (!plurals.insert(plural).second) continue;
      const std::string& kind = type["responseKind"]["kind"].text();
      std::vector<std::string> aliases = type["shortNames"].texts();
      aliases.insert(aliases.end(), {plural, type["singularResource"].text(), to_lowercase(kind)});
      discovery.types.emplace_back(Resource{api_version, plural}, name, kind,
                                   type["scope"].text() == "Namespaced", std::move(aliases),
                                   type["verbs"].texts());
    }
  }
}

}  // namespace

std::string ServedType::get_full_name() const {
  return group.empty() ? resource.plural : resource.plural + "." + group;
}

Result<Discovery> discover_types(ApiClient& client) {
  Discovery discovery;
  for (const char* root : {"/api", "/apis"}) {
    const Value groups = TRY(client.execute_request({.path = root, .accept = kAggregated}));
    // The response of a server that ignores the Accept header must not be treated as an empty list
    // of types.
    if (groups.find("items") == nullptr) {
      return make_incomplete_error(
          fmt::format("the reply to {} is not aggregated discovery", root),
          "use Kubernetes 1.30 or later, through a proxy that keeps the Accept header");
    }
    for (const Value& group : groups["items"].items()) add_group(group, discovery);
  }
  return discovery;
}

Result<ServedType> find_type(std::span<const ServedType> types, std::string_view name) {
  const std::string expected = to_lowercase(name);
  std::vector<std::string> full_names;
  const ServedType* match = nullptr;
  for (const ServedType& type : types) {
    const auto is_match = [&](const std::string& alias) {
      return expected == alias || expected == fmt::format("{}.{}", alias, type.group);
    };
    if (std::ranges::none_of(type.aliases, is_match)) continue;
    // As in kubectl, the core group takes precedence.
    if (type.group.empty()) return type;
    match = &type;
    full_names.push_back(type.get_full_name());
  }
  if (match == nullptr) {
    return make_bad_input_error(fmt::format("the cluster has no type {}", name),
                                "see kubectl api-resources");
  }
  if (full_names.size() == 1) return *match;
  std::ranges::sort(full_names);
  return make_bad_input_error(fmt::format("{} names several types", name),
                              "write one of " + join_strings(full_names));
}

Result<ServedType> find_type(ApiClient& client, std::string_view name) {
  return find_type(TRY(discover_types(client)).types, name);
}

}  // namespace crdsmith::client
