#include "encoding/duplicate_keys.hpp"

#include <algorithm>

namespace crdsmith {

void DuplicateKeyCollector::remove_overridden_members(std::vector<Member>& members) {
  std::ranges::stable_sort(members, {}, &Member::key);
  if (std::ranges::adjacent_find(members, {}, &Member::key) == members.end()) return;
  std::vector<Member> retained;
  for (Member& member : members) {
    if (!retained.empty() && retained.back().key == member.key) {
      retained_keys_.emplace(member.value.position().line, member.value.position().column,
                             member.key);
      retained.pop_back();
    }
    retained.push_back(std::move(member));
  }
  members = std::move(retained);
}

std::vector<DuplicateKeyCollector::Location> DuplicateKeyCollector::find_duplicates(
    const Value& value) const {
  std::vector<Location> locations;
  Path path;
  if (!retained_keys_.empty()) collect_duplicates(value, path, locations);
  return locations;
}

void DuplicateKeyCollector::collect_duplicates(const Value& value, Path& path,
                                               std::vector<Location>& locations) const {
  for (std::size_t index = 0; const Value& item : value.items()) {
    const auto step = path.enter_step(index++);
    collect_duplicates(item, path, locations);
  }
  for (const auto& [key, child] : value.members()) {
    const auto step = path.enter_step(key);
    const Position position = child.position();
    if (retained_keys_.contains({position.line, position.column, key}))
      locations.emplace_back(path, position);
    collect_duplicates(child, path, locations);
  }
}

}  // namespace crdsmith
