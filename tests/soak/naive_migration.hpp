#pragma once

#include "client/http_api_client.hpp"
#include "soak/scenario.hpp"

namespace crdsmith::testing::soak {

// Runs the common manual procedure, whose violations the invariant checker must detect: change the
// storage version, write each object back unchanged, trim storedVersions, and remove the old
// version.
void migrate_objects_naively(client::HttpApiClient& client, const Api& api);

}  // namespace crdsmith::testing::soak
