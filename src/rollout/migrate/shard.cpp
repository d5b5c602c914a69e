#include "rollout/migrate/shard.hpp"

#include "base/byte_encoding.hpp"

namespace crdsmith::rollout {

bool Shard::contains(std::string_view crd) const {
  std::uint64_t hash = 0;
  for (const unsigned char byte : compute_sha256(crd).substr(0, sizeof(hash)))
    hash = (hash << 8U) | byte;
  return hash % count == index;
}

}  // namespace crdsmith::rollout
