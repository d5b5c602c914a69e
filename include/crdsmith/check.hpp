#pragma once

// The options and results of `Definitions::check`.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "value.hpp"

namespace crdsmith {

struct CheckOptions {
  // Existing objects. If there are any, each finding counts those that it affects, and objects that
  // the new CRDs reject for any other reason get a finding too.
  std::span<const Value> objects;
  // A Kubernetes release such as "1.34", or a range such as "1.33-1.38". Empty means the newest
  // supported release.
  std::string kubernetes_version;
};

// One way in which the new CRDs break what works with the old ones.
struct CheckFinding {
  enum class Class : std::uint8_t {
    Rejects,    // The new CRD rejects an object that the old one accepts.
    Prunes,     // The new CRD prunes a value that the old one stores.
    Changes,    // The object reads back differently, as with a new default.
    Ownership,  // Server-side apply merges a field differently.
    Api,        // Clients break regardless of their objects' content, as when a version is removed.
    Unknown,    // The change could not be proven either compatible or breaking.
  };

  std::string crd;
  std::string version;  // Empty if the finding concerns the whole CRD.
  std::string path;     // Such as "spec.ports[*].name". Empty if the finding concerns no field.
  Class finding_class = Class::Unknown;
  std::string message;
  bool is_harmless = false;  // True for a change such as a default on a new field.

  // Each of these three members is null if it does not apply.
  Value witness;   // An object that the old CRD accepts, and that demonstrates the finding.
  Value previous;  // For a CEL transition rule: the stored object that `witness` cannot replace.
  Value suggested_rule;  // A field rule for `fields:` in a rules file that would fix the finding.

  std::optional<std::size_t> object_count;  // `std::nullopt` if `CheckOptions::objects` is empty.
  std::vector<std::string> object_names;    // The names of the first 1,000 affected objects.

  // For a range of releases, those that report it, such as {"1.37", "1.38"}. Otherwise empty.
  std::vector<std::string> kubernetes_versions;
  std::string hint;  // What to do next, or empty.
};

}  // namespace crdsmith
