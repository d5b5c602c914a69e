#include "rules/lookup.hpp"

namespace crdsmith::rules {

using schema::Schema;

Value* find_value(Value& root, PathSteps steps) {
  Value* value = &root;
  for (const Path::Step& step : steps) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      value = value->find(*key);
    } else {
      const auto* index = std::get_if<std::size_t>(&step);
      value =
          index != nullptr && *index < value->items().size() ? &value->items()[*index] : nullptr;
    }
    if (value == nullptr) break;
  }
  return value;
}

const Schema& get_member_schema(const Schema& parent, std::string_view key) {
  const Schema* member = parent.find_member(key);
  return member != nullptr ? *member : Schema::get_untyped_schema();
}

const Schema& get_schema(const Schema& root, PathSteps steps) {
  const Schema* schema = &root;
  for (const Path::Step& step : steps) {
    const auto* key = std::get_if<std::string>(&step);
    schema = key != nullptr ? schema->find_member(*key) : &schema->get_item_schema();
    if (schema == nullptr) return Schema::get_untyped_schema();
  }
  return *schema;
}

}  // namespace crdsmith::rules
