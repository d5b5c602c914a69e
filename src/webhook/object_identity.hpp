#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace crdsmith::webhook {

// A string is empty if the object lacks that field.
struct ObjectIdentity {
  std::string api_version;
  std::string kind;
  std::string name_space;
  std::string name;
};

// Returns the identity of `request.objects[index]` of a ConversionReview. Scans `request` without
// building a parse tree, so the object may exceed the parser's size and depth limits.
ObjectIdentity find_object_identity(std::string_view request, std::size_t index);

}  // namespace crdsmith::webhook
