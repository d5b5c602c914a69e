#pragma once

#include <ostream>

#include "encoding/json/json.hpp"

namespace crdsmith {

inline std::ostream& operator<<(std::ostream& stream, const Value& value) {
  return stream << to_json(value);
}

}  // namespace crdsmith
