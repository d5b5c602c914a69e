#pragma once

#include <string>
#include <vector>

#include "soak/write_history.hpp"

// The invariant checker. It reads objects as they are stored in etcd, and shares no code with the
// product's managedFields handling.
namespace crdsmith::testing::soak {

struct StoredState {
  Value crd;
  std::vector<Value> objects;
};

// Returns the violations of the invariants that always apply. `checkpoint` must be taken before
// `stored` is read.
std::vector<std::string> check_invariants(const Api& api, const StoredState& stored,
                                          const WriteHistory& history,
                                          const WriteHistory::Checkpoint& checkpoint);

// Returns the violations of the additional invariants that apply after an upgrade has finished.
std::vector<std::string> check_final_state(const Api& api, const StoredState& stored);

}  // namespace crdsmith::testing::soak
