#pragma once

#include <functional>
#include <string>

#include "client/api_client.hpp"

namespace crdsmith::operations {

struct ObjectQuery {
  std::string type;            // A plural, singular, short name or kind, optionally with ".GROUP".
  std::string name;            // Empty selects all objects that match `label_selector`.
  std::string namespace_name;  // Empty means all namespaces. Ignored for a cluster-scoped type.
  std::string label_selector;
};

using LiveObjectVisitor = std::function<Result<>(const client::Resource& resource, Value object)>;

// Calls `visit` with each object that `query` selects. Each has its apiVersion and kind.
Result<> for_each_live_object(client::ApiClient& client, const ObjectQuery& query,
                              const LiveObjectVisitor& visit);

}  // namespace crdsmith::operations
