#include "validation/crd/size.hpp"

#include <algorithm>

#include "encoding/json/json.hpp"

namespace crdsmith::validation::crd {
namespace {

constexpr std::size_t kEscapeGrowth = 5;
constexpr std::size_t kStatusAndEntries = 2048;

// Returns an upper bound of `get_go_json_size(value)` without scanning the contents of any string.
std::size_t get_max_json_size(const Value& value) {
  constexpr std::size_t kMaxScalarLength = 32;  // A number, or quotes, with the separators.
  std::size_t size = kMaxScalarLength + (1 + kEscapeGrowth) * value.text().size();
  for (const Value& item : value.items()) size += get_max_json_size(item);
  for (const auto& [key, member] : value.members())
    size += (1 + kEscapeGrowth) * key.size() + get_max_json_size(member);
  return size;
}

}  // namespace

bool may_exceed_default_size(const Value& crd) {
  return get_max_json_size(crd) + kStatusAndEntries > kDefaultMaxBytes;
}

std::size_t get_go_json_size(const Value& value) {
  const std::string json = to_json(value);
  const auto is_escaped = [](char c) { return c == '<' || c == '>' || c == '&'; };
  return json.size() + (kEscapeGrowth * std::ranges::count_if(json, is_escaped));
}

// A schema that all versions share is stored once.
std::size_t estimate_stored_size(const Value& crd) {
  std::size_t size = get_go_json_size(crd) + kStatusAndEntries;
  const auto versions = crd["spec"]["versions"].items();
  if (versions.size() > 1 && std::ranges::all_of(versions, [&](const Value& version) {
        return version["schema"] == versions.front()["schema"];
      })) {
    size -= (versions.size() - 1) * get_go_json_size(versions.front()["schema"]);
  }
  return size;
}

}  // namespace crdsmith::validation::crd
