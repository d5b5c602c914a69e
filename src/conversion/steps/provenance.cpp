#include "conversion/steps/provenance.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "schema/walk.hpp"

namespace crdsmith::conversion {
namespace {

constexpr std::uint32_t kTagBaseLine = std::uint32_t{1} << 31U;
static_assert(kMaxFileBytes < kTagBaseLine);

Tag decode_tag(Position position) {
  return position.line > kTagBaseLine ? position.line - kTagBaseLine : kNoTag;
}

// Updates `last` to the first position with the greatest line in `value`.
void find_last_position(const Value& value, Position& last) {
  if (value.position().line > last.line) last = value.position();
  for (const Value& item : value.items()) find_last_position(item, last);
  for (const Member& member : value.members()) find_last_position(member.value, last);
}

}  // namespace

void set_tag(Value& value, Tag tag) { value.set_position({.line = kTagBaseLine + tag}); }

void set_tag_recursively(Value& value, Tag tag) {
  schema::set_positions(value, {.line = kTagBaseLine + tag});
}

Tag get_tag(const Value& value) { return decode_tag(value.position()); }

bool contains_tag(const Value& value) {
  return has_tag(value) || std::ranges::any_of(value.items(), contains_tag) ||
         std::ranges::any_of(value.members(), contains_tag, &Member::value);
}

Tag get_max_tag(const Value& value) {
  Position last;
  find_last_position(value, last);
  return decode_tag(last);
}

void inherit_position(const Value& input, Value& result) {
  Position last;
  find_last_position(input, last);
  schema::set_positions(result, last);
}

}  // namespace crdsmith::conversion
