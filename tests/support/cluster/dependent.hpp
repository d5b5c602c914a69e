#pragma once

#include <string>
#include <vector>

#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing {

// Returns an ownerReference to `owner`, with the apiVersion in which it was read.
Value make_owner_reference(const Value& owner);

// A ConfigMap or Secret in the default namespace, with an ownerReference to each of its owners.
class Dependent {
 public:
  enum class Write : std::uint8_t { Create, Apply };

  // Writes the object with the field manager "operator".
  Dependent(const ControlPlane& plane, const std::string& plural, const std::string& name,
            const std::vector<Value>& owners, Write write = Write::Create);

  // Returns null if the object was deleted.
  Value get_object() const;
  std::vector<std::string> get_owner_versions() const;
  void delete_object() const;

 private:
  const ControlPlane& plane_;
  std::string path_;
};

}  // namespace crdsmith::testing
