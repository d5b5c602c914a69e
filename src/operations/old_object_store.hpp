#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/spool.hpp"
#include "value/value.hpp"

namespace crdsmith::operations {

// The objects that updates replace, by group, kind, namespace and name. Only the keys stay in
// memory. As in kubectl, an absent namespace means "default".
class OldObjectStore {
 public:
  static Result<OldObjectStore> read_objects(std::span<const std::string> inputs);

  // Returns the object that `object` updates, or `std::nullopt` for a create. Fails if two match.
  // Thread-safe.
  Result<std::optional<Value>> find(const Value& object, bool is_namespaced) const;

 private:
  struct SpooledObject {
    std::string location;
    std::size_t offset;
    std::size_t size;
  };

  // The namespace is the last part of a key, so a cluster-scoped object matches a range of keys.
  std::multimap<std::string, SpooledObject> objects_;
  Spool spool_;
};

}  // namespace crdsmith::operations
