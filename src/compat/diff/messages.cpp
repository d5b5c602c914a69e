#include "compat/diff/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"
#include "validation/object/compiled_schema.hpp"
#include "value/difference.hpp"

namespace crdsmith::compat {
namespace {

std::string truncate_text(std::string_view text) {
  constexpr std::size_t kMaxTextLength = 160;
  const std::u32string characters = to_code_points(text);
  return characters.size() <= kMaxTextLength
             ? std::string(text)
             : to_utf8(characters.substr(0, kMaxTextLength)) + "...";
}

}  // namespace

std::string format_truncated_json(const Value& value) { return truncate_text(to_json(value)); }

std::string format_change(std::string_view subject, const Value& before, const Value& after) {
  if (before.is_null()) return fmt::format("{} {} is added", subject, format_truncated_json(after));
  if (after.is_null())
    return fmt::format("{} {} is removed", subject, format_truncated_json(before));
  if (before == after)
    return fmt::format("{} {} now counts other fields", subject, format_truncated_json(after));
  return fmt::format("{} changes from {} to {}", subject, format_truncated_json(before),
                     format_truncated_json(after));
}

std::string format_enum_change(const Value& before, const Value& after) {
  if (!before.is_list()) return "only " + format_truncated_json(after) + " are now allowed";
  std::vector<std::string> removed_values;
  for (const Value* value : find_missing_items(before, after))
    removed_values.push_back(to_json(*value));
  return removed_values.empty() ? "the enum no longer has the values as they are stored"
                                : "the enum loses " + truncate_text(join_strings(removed_values));
}

std::string format_bound_change(std::string_view name, const std::optional<schema::Bound>& before,
                                const schema::Bound& after) {
  const auto format_bound = [](const schema::Bound& bound) {
    return fmt::format("{}{}", bound.limit, bound.is_exclusive ? " (exclusive)" : "");
  };
  if (!before) return fmt::format("the {} {} is added", name, format_bound(after));
  return fmt::format("the {} changes from {} to {}", name, format_bound(*before),
                     format_bound(after));
}

std::string format_type(const schema::Schema& node) {
  if (node.is_int_or_string && !node.is_integer) return "integer or string";
  const std::string_view name = validation::get_type_name(node);
  return std::string(name.empty() ? "any" : name);
}

std::string format_rule(const Value& entry) {
  const std::vector<std::string> words =
      split_nonempty_parts(replace_all(entry["rule"].text(), "\n", " "), ' ');
  return "`" + truncate_text(join_strings(words, " ")) + "`";
}

std::string format_merge_strategy(const schema::Schema& node, bool is_list) {
  if (!is_list) return node.is_atomic_map ? "as a whole" : "field by field";
  if (node.list_type == schema::Schema::ListType::Atomic) return "as a whole";
  std::vector<std::string> keys = node.list_keys;
  std::ranges::sort(keys);
  return keys.empty() ? "as a set" : "by " + join_strings(keys);
}

}  // namespace crdsmith::compat
