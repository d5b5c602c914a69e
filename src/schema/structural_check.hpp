#pragma once

#include <cstdint>
#include <vector>

#include "schema/schema.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith::schema {

// A value that a structural schema cannot represent.
struct StructuralViolation {
  enum class Kind : std::uint8_t {
    Pruned,      // The API server prunes the value.
    WrongType,   // The API server stores the value, but can no longer update managedFields.
    MissingKey,  // An item of an associative list lacks a key, with the same effect as WrongType.
  };

  Path path;
  Kind kind;

  auto operator<=>(const StructuralViolation&) const = default;
};

std::vector<StructuralViolation> find_structural_violations(const Value& object,
                                                            const Schema& schema);

// Returns true if the API server applies a default when `object` is written.
bool has_unapplied_defaults(const Value& object, const Schema& schema);

// Returns true only if every value that conforms to the structure of `subset` also conforms to
// `superset`, in which case no object needs to be read.
bool is_superset(const Schema& superset, const Schema& subset);

}  // namespace crdsmith::schema
