#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace crdsmith::cel {

// The runtime kind of a value. Dyn and Parameter occur only in static types.
enum class Kind : std::uint8_t {
  Error,
  Null,
  Bool,
  Int,
  Uint,
  Double,
  String,
  Bytes,
  Duration,
  Timestamp,
  List,
  Map,
  Object,
  Type,
  Optional,
  Opaque,
  Dyn,
  Parameter,
};

struct Type {
  Kind kind = Kind::Dyn;
  std::string name;                        // The name of an opaque type or a type parameter.
  std::vector<Type> parameters;            // The type parameters of a list, map, optional or type.
  const schema::Schema* object = nullptr;  // The schema of an object type.

  // Returns the name that CEL's error messages use, such as "list(int)".
  std::string to_string() const;

  bool operator==(const Type&) const = default;
};

}  // namespace crdsmith::cel
