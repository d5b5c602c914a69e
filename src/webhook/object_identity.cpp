#include "webhook/object_identity.hpp"

#include <algorithm>
#include <array>

namespace crdsmith::webhook {
namespace {

// The JSON nesting depth inside an item of request.objects.
constexpr std::size_t kObjectDepth = 4;

// Returns the string whose opening quote is at `offset`, and moves `offset` to its closing quote.
// Kubernetes allows no character in a name that JSON would escape.
std::string_view scan_string(std::string_view json, std::size_t& offset) {
  const std::size_t begin = ++offset;
  while (offset < json.size() && json[offset] != '"') offset += json[offset] == '\\' ? 2 : 1;
  constexpr std::size_t kMaxNameLength = 512;
  return json.substr(begin, std::min(offset - begin, kMaxNameLength));
}

}  // namespace

ObjectIdentity find_object_identity(std::string_view request, std::size_t index) {
  ObjectIdentity identity;
  std::array<std::string_view, kObjectDepth + 2> keys;  // The current key at each depth.
  std::string_view last_string;
  std::size_t depth = 0;
  std::size_t current_index = 0;
  bool follows_colon = false;
  for (std::size_t offset = 0; offset < request.size() && current_index <= index; ++offset) {
    const char symbol = request[offset];
    const bool is_in_objects = keys[1] == "request" && keys[2] == "objects";
    if (symbol == '{' || symbol == '[') {
      if (++depth < keys.size()) keys[depth] = {};
      follows_colon = false;
    } else if (symbol == '}' || symbol == ']') {
      depth -= std::min<std::size_t>(depth, 1);
    } else if (symbol == ',') {
      if (is_in_objects && depth == kObjectDepth - 1) ++current_index;
      follows_colon = false;
    } else if (symbol == ':') {
      if (depth < keys.size()) keys[depth] = last_string;
      follows_colon = true;
    } else if (symbol == '"') {
      last_string = scan_string(request, offset);
      if (!follows_colon || !is_in_objects || current_index != index) continue;
      const std::string_view key = depth == kObjectDepth ? keys[kObjectDepth] : "";
      const std::string_view metadata_key =
          depth == kObjectDepth + 1 && keys[kObjectDepth] == "metadata" ? keys[depth] : "";
      if (key == "apiVersion") identity.api_version = last_string;
      if (key == "kind") identity.kind = last_string;
      if (metadata_key == "namespace") identity.name_space = last_string;
      if (metadata_key == "name") identity.name = last_string;
    }
  }
  return identity;
}

}  // namespace crdsmith::webhook
