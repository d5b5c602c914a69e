#include "conversion/self_test/item_edit_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <set>
#include <string>
#include <vector>

#include "conversion/steps/provenance.hpp"
#include "k8s/group_version.hpp"
#include "rules/lookup.hpp"
#include "schema/walk.hpp"
#include "value/difference.hpp"

// The edited value is tagged, which identifies the fields of the other version that the edit may
// change.
namespace crdsmith::conversion {
namespace {

constexpr std::size_t kMaxEditCount = 8;  // The limit per object.

template <class Predicate>
std::vector<Path> find_scalars(const Value& object, const Predicate& predicate) {
  std::vector<Path> paths;
  schema::walk_value(object, &schema::Schema::get_untyped_schema(), {},
                     [&](const schema::FieldPath& field_path, const Value& value, const auto*) {
                       if (!value.is_map() && !value.is_list() && predicate(field_path, value))
                         paths.push_back(field_path.to_path());
                       return true;
                     });
  return paths;
}

bool is_in_metadata(const Path& path) { return path.get_steps().front() == Path::Step("metadata"); }

bool is_in_list(const schema::FieldPath& field_path, const Value& value) {
  const Path path = field_path.to_path();
  return !value.is_null() && !is_in_metadata(path) &&
         std::ranges::any_of(path.get_steps(), [](const Path::Step& step) {
           return std::holds_alternative<std::size_t>(step);
         });
}

Value make_different_value(const Value& value) {
  if (value.is_string()) return value.text() + "1";
  if (value.is_number()) return value == Value(7) ? 8 : 7;
  return !value.is_true();
}

struct ItemKeys {
  std::set<std::string> names;  // The fields by which the annotation identifies list items.
  bool has_duplicates = false;  // An item is preserved because its key is a duplicate.
};

ItemKeys find_item_keys(const Value& object) {
  ItemKeys keys;
  const Value records = read_preserved_data(object).records;
  schema::walk_value(records, &schema::Schema::get_untyped_schema(), {},
                     [&](const auto&, const Value& record, const auto*) {
                       keys.names.insert_range(record["by"].texts());
                       if (record["at"].is_number() && record["if"].is_string())
                         keys.has_duplicates = true;
                       return true;
                     });
  return keys;
}

// Edits the scalar at `path`, converts back, and then reverts the edit in the same way.
Result<> check_edit(const Converter& converter, const Value& original, Value object,
                    const Path& path, const std::set<std::string>& key_names) {
  const std::string from = k8s::get_version(original);
  const std::string to = k8s::get_version(object);
  const Value old_value = *rules::find_value(object, path.get_steps());
  const Value new_value = make_different_value(old_value);
  set_tag(*rules::find_value(object, path.get_steps()) = new_value);
  std::vector<std::string> failures;
  TRY(converter.convert(object, from, &failures));

  // Editing a key replaces the item, so its preserved values may be lost.
  const std::vector<Path> edited_paths =
      find_scalars(object, [](const auto&, const Value& value) { return has_tag(value); });
  const auto is_key = [&](const Path& edited) {
    const auto* name = std::get_if<std::string>(&edited.get_steps().back());
    return name != nullptr && key_names.contains(*name);
  };
  if (!failures.empty() || edited_paths.empty() || is_key(path) ||
      std::ranges::any_of(edited_paths, is_key))
    return {};

  TRY(converter.convert(object, to));
  Value* value = rules::find_value(object, path.get_steps());
  if (value == nullptr || *value != new_value) return {};
  set_tag(*value = old_value);
  TRY(converter.convert(object, from));
  for (const Difference& lost : compute_differences(original, object)) {
    if (is_in_metadata(lost.path) || (lost.new_value != nullptr && has_tag(*lost.new_value)))
      continue;
    return make_refused_error(fmt::format("it loses {} when {} is edited in {}",
                                          lost.path.to_string(), path.to_string(), to));
  }
  return {};
}

}  // namespace

Result<> check_item_edits(const Converter& converter, const Value& original,
                          const Value& converted) {
  const ItemKeys keys = find_item_keys(converted);
  // Editing the first item with a given key intentionally removes the items that duplicate the key.
  if (keys.has_duplicates) return {};
  const std::vector<Path> paths = find_scalars(converted, is_in_list);
  const std::size_t edit_count = std::min(paths.size(), kMaxEditCount);
  for (std::size_t index = 0; index < edit_count; ++index) {
    TRY(check_edit(converter, original, converted, paths[index * paths.size() / edit_count],
                   keys.names));
  }
  return {};
}

}  // namespace crdsmith::conversion
