#pragma once

#include <cstdint>
#include <string_view>

namespace crdsmith::rollout {

// One of `count` partitions of all CRDs. Only a CRD's name determines its shard, so runs that start
// at different times, and so list different CRDs, use the same partitioning.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  bool contains(std::string_view crd) const;
};

}  // namespace crdsmith::rollout
