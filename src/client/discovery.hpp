#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/api_client.hpp"

namespace crdsmith::client {

struct ServedType {
  Resource resource;  // The resource in the most preferred version that serves the type.
  std::string group;
  std::string kind;
  bool is_namespaced = false;
  std::vector<std::string> aliases;  // The plural, singular, short names and kind, in lower case.
  std::vector<std::string> verbs;

  // Returns PLURAL.GROUP, or PLURAL in the core group.
  std::string get_full_name() const;
};

struct Discovery {
  std::vector<ServedType> types;
  // The group versions whose aggregated API server does not respond. `types` may lack their types.
  std::vector<std::string> stale_api_versions;
};

Result<Discovery> discover_types(ApiClient& client);

// Returns the item of `types` that matches `name`: a plural, singular, short name or kind, which
// may be followed by .GROUP.
Result<ServedType> find_type(std::span<const ServedType> types, std::string_view name);
Result<ServedType> find_type(ApiClient& client, std::string_view name);

}  // namespace crdsmith::client
