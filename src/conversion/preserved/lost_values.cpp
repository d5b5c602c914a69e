#include "conversion/preserved/lost_values.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "conversion/steps/provenance.hpp"
#include "encoding/json/json.hpp"
#include "k8s/group_version.hpp"
#include "rules/lookup.hpp"
#include "schema/walk.hpp"

// Tags the values in document order, so that each value of the round trip identifies its source.
namespace crdsmith::conversion {
namespace {

using schema::Schema;

// Returns, for each item of `list`, the corresponding item of `round_tripped`, or nullptr.
std::vector<const Value*> match_tagged_items(const Value& list, const Value& round_tripped) {
  const auto items = list.items();
  std::vector<const Value*> pairs(items.size());
  std::multimap<std::string, std::size_t> unpaired;
  for (std::size_t index = 0; index < items.size(); ++index)
    unpaired.emplace(to_json(items[index]), index);
  std::vector<const Value*> changed;
  for (const Value& item : round_tripped.items()) {
    const auto [equal, end] = unpaired.equal_range(to_json(item));
    if (equal == end) {
      changed.push_back(&item);
      continue;
    }
    pairs[equal->second] = &item;
    unpaired.erase(equal);
  }
  // All results of one CEL expression have the same tag, so those items match in order.
  const bool is_computed =
      changed.size() > 1 && get_max_tag(*changed.front()) == get_max_tag(*changed.back());
  auto next_unmatched = pairs.begin();
  for (const Value* item : changed) {
    const auto after = std::ranges::upper_bound(items, get_max_tag(*item), {}, get_tag);
    auto slot = pairs.begin() + std::max<std::ptrdiff_t>(after - items.begin() - 1, 0);
    if (is_computed || slot == pairs.end() || *slot != nullptr)
      slot = next_unmatched = std::find(next_unmatched, pairs.end(), nullptr);
    if (slot != pairs.end()) *slot = item;
  }
  return pairs;
}

std::optional<Value> parse_as_number(const Value& value) {
  const std::string text = value.is_string() ? value.text() : to_json(value);
  if (text == "true" || text == "false") return Value(text == "true" ? 1 : 0);
  if (const auto integer = parse_number<std::int64_t>(text)) return Value(*integer);
  if (const auto real = parse_number<double>(text)) return Value(*real);
  return std::nullopt;
}

bool is_reformatted(const Value& old_value, const Value& new_value, const Schema& schema) {
  if (!contains_tag(new_value)) return false;  // A conversion step set `new_value` from a literal.
  return !schema.enum_values.is_null() ||
         (parse_as_number(old_value) && parse_as_number(old_value) == parse_as_number(new_value));
}

void collect_lost_values(const Value& old_value, const Value* new_value, const Schema& schema,
                         Path& path, std::vector<Path>& lost) {
  if (old_value.is_null() || (old_value.is_list() && old_value.items().empty()) ||
      (new_value != nullptr && old_value == *new_value))
    return;
  if (old_value.is_map() &&
      (new_value != nullptr ? new_value->is_map() : !old_value.members().empty())) {
    for (const auto& [key, member] : old_value.members()) {
      const auto step = path.enter_step(key);

      collect_lost_values(member, new_value != nullptr ? new_value->find(key) : nullptr,
                          rules::get_member_schema(schema, key), path, lost);
    }
  } else if (old_value.is_list() && new_value != nullptr && new_value->is_list()) {
    for (std::size_t index = 0; const Value* item : match_tagged_items(old_value, *new_value)) {
      const auto step = path.enter_step(index);
      if (item == nullptr) lost.push_back(path);
      if (item != nullptr)
        collect_lost_values(old_value.items()[index], item, schema.get_item_schema(), path, lost);
      ++index;
    }
  } else if (new_value == nullptr || !is_reformatted(old_value, *new_value, schema)) {
    lost.push_back(path);
  }
}

// Counts the scalars and keys of `value` by their JSON text.
void count_scalars_and_keys(const Value& value, std::map<std::string, std::size_t>& counts) {
  for (const Value& item : value.items()) count_scalars_and_keys(item, counts);
  for (const auto& [key, member] : value.members()) {
    ++counts[to_json(key)];
    count_scalars_and_keys(member, counts);
  }
  if (!value.is_map() && !value.is_list()) ++counts[to_json(value)];
}

Value make_different_scalar(const Value& value) {
  if (value.is_string()) return value.text() + "x";
  if (value.type() == Value::Type::Boolean) return !value.is_true();
  if (value.type() == Value::Type::Integer) return value.integer() ^ 1;
  return value.real() / 2 + 1;
}

// Finds the values that are in the converted object although the reverse conversion does not
// restore them, as when an expression merges a deprecated field into its replacement field.
class MoveDetector {
 public:
  MoveDetector(const Converter& converter, Value object, const Value& converted,
               std::string_view to)
      : converter_(converter), object_(std::move(object)), to_(to) {
    count_scalars_and_keys(converted, counts_);
  }

  bool is_fully_moved(const Path& path, const Schema& root) {
    return is_moved(*rules::find_value(object_, path.get_steps()),
                    rules::get_schema(root, path.get_steps()));
  }

 private:
  bool is_moved(Value& value, const Schema& schema) {
    if (value.is_null()) return true;
    if (value.is_list())
      return std::ranges::all_of(
          value.items(), [&](Value& item) { return is_moved(item, schema.get_item_schema()); });
    if (!value.is_map()) return is_scalar_moved(value);
    return !value.members().empty() &&
           std::ranges::all_of(value.members(), [&](const Member& member) {
             // A key that the schema does not declare is user data.

             return (schema.properties.contains(member.key) ||
                     counts_.contains(to_json(member.key))) &&
                    is_moved(const_cast<Value&>(member.value),
                             rules::get_member_schema(schema, member.key));
           });
  }

  // Returns whether replacing `scalar` replaces a copy of it in the converted object. An equal
  // value from another source does not change.
  bool is_scalar_moved(Value& scalar) {
    const std::string text = to_json(scalar);
    if (!counts_.contains(text)) return false;
    const Value other = make_different_scalar(scalar);
    const Value original = std::exchange(scalar, other);
    Value converted = object_;
    scalar = original;
    if (!converter_.convert(converted, to_)) return false;
    converted.erase("metadata");
    std::map<std::string, std::size_t> counts;
    count_scalars_and_keys(converted, counts);
    const auto before = counts_.find(to_json(other));
    return counts[text] < counts_.at(text) &&
           counts[to_json(other)] > (before != counts_.end() ? before->second : 0);
  }

  const Converter& converter_;
  Value object_;
  std::string_view to_;
  std::map<std::string, std::size_t> counts_;
};

}  // namespace

Result<std::vector<Path>> find_lost_values(const Converter& converter, Value object,
                                           std::string_view to) {
  const std::string from = k8s::get_version(object);
  object.erase("metadata");
  Tag tag = kNoTag;
  schema::walk_value(object, &Schema::get_untyped_schema(), {},
                     [&](const auto&, Value& value, const auto*) {
                       set_tag(value, ++tag);
                       return true;
                     });
  Value converted = object;
  TRY(converter.convert(converted, to));
  converted.erase("metadata");
  Value round_tripped = converted;
  TRY(converter.convert(round_tripped, from));
  std::vector<Path> lost;
  Path path;
  collect_lost_values(object, &round_tripped, converter.get_schema(from), path, lost);
  if (lost.empty()) return lost;
  MoveDetector detector(converter, std::move(object), converted, to);
  std::erase_if(lost, [&](const Path& candidate) {
    return detector.is_fully_moved(candidate, converter.get_schema(from));
  });
  return lost;
}

}  // namespace crdsmith::conversion
