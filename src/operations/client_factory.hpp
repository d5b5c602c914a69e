#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/api_client.hpp"

namespace crdsmith::operations {

// Connects to a cluster. An operation calls it at most once, and only if its request names the
// cluster.
using ClientFactory = std::function<Result<std::unique_ptr<client::ApiClient>>()>;

// Receives a message for the user that is not a finding.
using NoteHandler = std::function<void(const std::string& text)>;

// Among the paths of CRDs or objects, this value denotes the cluster.
inline constexpr std::string_view kClusterInput = "cluster";

}  // namespace crdsmith::operations
