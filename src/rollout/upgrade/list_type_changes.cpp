#include "rollout/upgrade/list_type_changes.hpp"

#include <array>
#include <ranges>

#include "value/path.hpp"

namespace crdsmith::rollout {
namespace {

constexpr const char* kListType = "x-kubernetes-list-type";
constexpr const char* kListKeys = "x-kubernetes-list-map-keys";
constexpr const char* kMapType = "x-kubernetes-map-type";
constexpr std::array kKeywords = {kListType, kListKeys, kMapType};

bool is_list(const Value& node) { return node["type"].text() == "array"; }

// `type` is the node in the new schema. Without a schema, a list is atomic and a map is granular.
bool is_atomic(const Value& node, const Value& type) {
  if (!is_list(type)) return node[kMapType].text() == "atomic";
  return node[kListType].text() != "map" && node[kListType].text() != "set";
}

// `previous` is null below a node that preserved unknown fields.
void collect_list_type_changes(const Value& previous, const Value& next, Path& path,
                               Value& changes) {
  if (is_atomic(next, next)) return;
  const bool was_atomic = is_atomic(previous, next);
  if (was_atomic || previous[kListKeys] != next[kListKeys]) {
    Value keywords = Value::map();
    for (const char* keyword : kKeywords) {
      if (const Value* value = previous.find(keyword)) keywords.ensure(keyword) = *value;
    }
    // The managedFields may still reflect the list type from before an earlier, incomplete change.
    if (changes.find(path.to_string()) == nullptr) changes.ensure(path.to_string()) = keywords;
    if (was_atomic) return;
  }
  const bool had_any_field =
      previous.is_null() || previous["x-kubernetes-preserve-unknown-fields"].is_true();
  const auto visit_child = [&](Path::Step step, const Value& previous_child, const Value& child) {
    if (!child.is_map() || (!previous_child.is_map() && !had_any_field)) return;
    const auto scope = path.enter_step(std::move(step));
    collect_list_type_changes(previous_child, child, path, changes);
  };
  for (const auto& [name, property] : next["properties"].members()) {
    visit_child(name, previous["properties"][name], property);
  }
  for (const char* keyword : {"items", "additionalProperties"}) {
    visit_child(Path::Wildcard(), previous[keyword], next[keyword]);
  }
}

Value* find_node(Value& root, const Path& path) {
  Value* node = &root;
  for (const Path::Step& step : path.get_steps()) {
    const auto* key = std::get_if<std::string>(&step);
    node = node->find(key != nullptr   ? "properties"
                      : is_list(*node) ? "items"
                                       : "additionalProperties");
    if (node != nullptr && key != nullptr) node = node->find(*key);
    if (node == nullptr) break;
  }
  return node;
}

}  // namespace

Value ListTypeChanges::record_list_type_changes(Value record, const schema::Crd& live,
                                                const schema::Crd& next) {
  for (const std::string& version : next.get_served_versions()) {
    if (!live.is_served(version) ||
        live.get_openapi_schema(version) == next.get_openapi_schema(version))
      continue;
    Value changes = record[version];
    Path path;
    collect_list_type_changes(live.get_openapi_schema(version), next.get_openapi_schema(version),
                              path, changes);
    if (!changes.is_null()) record.ensure(version) = std::move(changes);
  }
  return record;
}

ListTypeChanges::ListTypeChanges(const Value& record, const schema::Crd& next) {
  for (const auto& [version, changes] : record.members()) {
    if (!next.has_version(version)) continue;
    Value previous = next.get_openapi_schema(version);
    for (const auto& [path, keywords] : changes.members()) {
      const std::optional<Path> parsed = Path::parse(path);
      Value* node = parsed ? find_node(previous, *parsed) : nullptr;
      if (node == nullptr) continue;
      for (const char* keyword : kKeywords) node->erase(keyword);
      for (const auto& [keyword, value] : keywords.members()) node->ensure(keyword) = value;
    }
    schemas_.emplace(
        version, SchemaPair{schema::Schema::compile_root(previous), next.build_schema(version)});
  }
}

std::vector<std::string> ListTypeChanges::get_versions() const {
  return {std::from_range, schemas_ | std::views::keys};
}

bool ListTypeChanges::update_entry(fieldpath::ManagedFieldsEntry& entry,
                                   const Value& object) const {
  const auto schemas = schemas_.find(entry.get_version());
  if (schemas == schemas_.end()) return false;
  const fieldpath::FieldSet previous = entry.fields;
  entry.fields.reconcile_with_schema(object, schemas->second.previous, schemas->second.next);
  return entry.fields != previous;
}

}  // namespace crdsmith::rollout
