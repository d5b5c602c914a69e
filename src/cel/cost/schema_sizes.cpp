#include "cel/cost/schema_sizes.hpp"

#include <set>

#include "cel/check/fields.hpp"
#include "cel/cost/size.hpp"
#include "cel/program.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::cel::cost {
namespace {

using schema::Schema;

// A request contains at least the two quotes or brackets around the value.
constexpr std::uint64_t kMaxContentBytes = kMaxRequestBytes - 2;
constexpr std::uint64_t kMaxBytesPerCharacter = 4;

// The JSON sizes of a string format that CEL converts to a duration or a timestamp.
std::optional<Size> find_time_format_size(const Schema& node) {
  if (node.type != Schema::Type::String || node.is_int_or_string) return std::nullopt;
  if (node.format == "duration") return Size{3, 32};
  if (node.format == "date") return Size{12, 12};
  if (node.format == "date-time") return Size{21, 32};
  return std::nullopt;
}

const Schema* find_declared_property(const Schema* object, std::string_view key) {
  if (object == nullptr) return nullptr;
  const auto property = object->properties.find(key);
  return property != object->properties.end() ? &property->second : nullptr;
}

}  // namespace

std::string_view SchemaSizes::get_bound_keyword(const Schema& node) const {
  if (node.is_int_or_string)
    return has_change(version_, k8s::Change::CostOfIntOrString) ? "maxLength" : "";
  if (node.type == Schema::Type::List) return "maxItems";
  if (node.type == Schema::Type::Map) return node.additional_properties ? "maxProperties" : "";
  return node.type == Schema::Type::String && !find_time_format_size(node) ? "maxLength" : "";
}

std::optional<std::uint64_t> SchemaSizes::get_bound(const Schema& node) const {
  if (const auto bound = overridden_bounds_.find(&node); bound != overridden_bounds_.end())
    return bound->second;
  const std::string_view keyword = get_bound_keyword(node);
  if (keyword.empty()) return std::nullopt;
  const schema::SizeRange& range = keyword == "maxLength"  ? node.length
                                   : keyword == "maxItems" ? node.item_count
                                                           : node.member_count;
  return range.max.transform([](std::int64_t bound) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(bound, 0));
  });
}

void SchemaSizes::override_bound(const Schema& node, std::optional<std::uint64_t> bound) {
  if (bound) {
    overridden_bounds_[&node] = *bound;
  } else {
    overridden_bounds_.erase(&node);
  }
}

std::uint64_t SchemaSizes::get_max_size(const Schema& node) {
  if (const std::optional<Size> size = find_time_format_size(node)) return size->max;
  const std::optional<std::uint64_t> bound = get_bound(node);
  // This unsigned multiplication wraps around on overflow, as in the API server.
  if (node.is_int_or_string) return bound ? *bound * kMaxBytesPerCharacter : kMaxContentBytes;
  if (node.type == Schema::Type::String) {
    if (node.format == "byte") return bound.value_or(kMaxContentBytes);
    if (bound) return *bound * kMaxBytesPerCharacter;
    std::uint64_t length = node.enum_values.items().empty() ? kMaxContentBytes : 0;
    for (const Value& choice : node.enum_values.items())
      length = std::max<std::uint64_t>(length, choice.text().size());
    return length;
  }
  // The serialized size of an item includes a comma. The size of a map entry also includes a
  // two-character key, quotes and a colon.
  if (node.type == Schema::Type::List && node.items)
    return bound ? *bound : kMaxContentBytes / (get_min_serialized_size(*node.items) + 1);
  if (node.type != Schema::Type::Map || has_fields(node)) return 0;
  return bound ? *bound
               : kMaxContentBytes / (get_min_serialized_size(*node.additional_properties) + 6);
}

std::uint64_t SchemaSizes::get_max_count_in_request(const Schema& node) {
  return kMaxRequestBytes / (get_min_serialized_size(node) + 1);
}

const Schema* SchemaSizes::find_field(const Schema& object, std::string_view key) {
  if (object.type != Schema::Type::Map || !has_fields(object)) return nullptr;
  const Schema* field = find_visible_member(object, key);
  if (field == nullptr || !get_schema_type(*field)) return nullptr;
  const bool is_implied_metadata =
      key == "metadata" && field != find_declared_property(&object, key);
  return is_implied_metadata && has_change(version_, k8s::Change::CostOfMetadataNames)
             ? &get_implied_metadata(object, *field)
             : field;
}

std::uint64_t SchemaSizes::get_min_serialized_size(const Schema& node) {
  if (node.is_int_or_string || node.type == Schema::Type::Number) return 1;
  if (node.type == Schema::Type::Boolean) return 4;
  if (const std::optional<Size> size = find_time_format_size(node)) return size->min;
  std::uint64_t size = 2;
  for (const std::string_view key : std::set<std::string_view>(std::from_range, node.required)) {
    // The serialized size of a member includes two quotes, a colon and a comma.
    if (const Schema* field = find_field(node, key);
        field != nullptr && field->default_value.is_null())
      size += key.size() + get_min_serialized_size(*field) + 4;
  }
  return size;
}

const Schema& SchemaSizes::get_implied_metadata(const Schema& resource,
                                                const Schema& unbounded_metadata) {
  constexpr std::int64_t kMaxNameLength = 253;
  const auto [entry, is_new] = metadata_by_resource_.try_emplace(&resource, unbounded_metadata);
  if (!is_new) return entry->second;
  for (auto& [key, field] : entry->second.properties) {
    const std::int64_t max_length = key == "name" ? kMaxNameLength : kMaxNameLength - 1;
    const Schema* declared =
        find_declared_property(find_declared_property(&resource, "metadata"), key);
    field.length.max = declared != nullptr
                           ? std::min(declared->length.max.value_or(max_length), max_length)
                           : max_length;
  }
  return entry->second;
}

}  // namespace crdsmith::cel::cost
