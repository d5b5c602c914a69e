#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace crdsmith::schema {

// The implicit fields of an object or embedded resource, which its schema need not declare.
inline constexpr std::array kResourceFields = {"apiVersion", "kind", "metadata"};

inline bool is_resource_field(std::string_view name) {
  return std::ranges::contains(kResourceFields, name);
}

}  // namespace crdsmith::schema
