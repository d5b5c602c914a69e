#include "conversion/steps/type_node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "schema/resource.hpp"

namespace crdsmith::conversion {
namespace {

using Kind = TypeNode::Kind;
using schema::Schema;

Kind get_type_kind(const Schema& schema) {
  switch (schema.type) {
    case Schema::Type::Boolean:
      return Kind::Boolean;
    case Schema::Type::Number:
      return schema.is_integer ? Kind::Integer : Kind::Number;
    case Schema::Type::String:
      return Kind::String;
    case Schema::Type::List:
      return Kind::List;
    case Schema::Type::Map:
      return Kind::Map;
    case Schema::Type::Any:
      break;
  }
  return schema.is_int_or_string ? Kind::IntOrString : Kind::Any;
}

TypeNode build_type_node(const Schema& schema, Path& path) {
  TypeNode type_node{.kind = get_type_kind(schema),
                     .origin = path.to_string(),
                     .nullable = schema.nullable,
                     .default_value = schema.default_value,
                     .list_keys = schema.list_keys};
  type_node.preserves_unknown = schema.preserves_unknown_fields &&
                                (type_node.kind == Kind::Map || type_node.kind == Kind::Any);
  const auto add = [&](const std::string& key, const Schema& inner) {
    const auto step = path.enter_step(key);
    type_node.fields[key] = build_type_node(inner, path);
    type_node.fields[key].is_required = std::ranges::contains(schema.required, key);
  };
  for (const auto& [key, property] : schema.properties) add(key, property);
  for (const char* key : schema::kResourceFields) {
    if (schema.is_resource) add(key, Schema::get_untyped_schema());
  }
  if (const auto& inner = schema.items ? schema.items : schema.additional_properties) {
    const auto step = path.enter_step(Path::Wildcard());
    type_node.element_type.push_back(build_type_node(*inner, path));
  }
  return type_node;
}

bool accepts_unknown_fields(const TypeNode& type_node) {
  return type_node.kind == Kind::Unknown || type_node.preserves_unknown;
}

}  // namespace

TypeNode TypeNode::from_schema(const Schema& root) {
  Path path;
  TypeNode type_node = build_type_node(root, path);
  for (const char* key : schema::kResourceFields) type_node.fields.erase(key);
  return type_node;
}

TypeNode TypeNode::make_container(Kind kind, TypeNode item) {
  TypeNode type_node{.kind = kind, .origin = item.origin};
  type_node.element_type.push_back(std::move(item));
  return type_node;
}

const TypeNode* TypeNode::find_member(std::string_view key) const {
  if (const auto field = fields.find(key); field != fields.end()) return &field->second;
  return kind == Kind::Map ? get_item() : nullptr;
}

const TypeNode* TypeNode::find_descendant(std::span<const Path::Step> steps) const {
  if (steps.empty()) return this;
  const auto* key = std::get_if<std::string>(&steps.front());
  const TypeNode* inner = key != nullptr ? find_member(*key) : get_item();
  return inner != nullptr ? inner->find_descendant(steps.subspan(1)) : nullptr;
}

Result<TypeNode*> TypeNode::resolve_path(const FieldRef& field, std::size_t step_count) {
  TypeNode* node = this;
  Path visited_path;
  for (const Path::Step& step : field.path.get_steps().first(step_count)) {
    const std::string parent_path = visited_path.empty() ? "the object" : visited_path.to_string();
    const auto* key = std::get_if<std::string>(&step);
    visited_path.push_step(step);
    if (key == nullptr) {
      if (node->element_type.empty() && accepts_unknown_fields(*node))
        node->element_type.emplace_back();
      if (node->element_type.empty())
        return field.make_error(parent_path + " is not a list or map", "remove the [*]");
      node = &node->element_type.front();
      continue;
    }
    const TypeNode* inner = node->find_member(*key);
    if (inner == nullptr && !accepts_unknown_fields(*node)) {
      const std::vector<std::string> known(std::from_range, std::views::keys(node->fields));
      return field.make_error(
          fmt::format("{} has no field {}", parent_path, *key),
          node->kind == Kind::List
              ? fmt::format("write {}[*]", parent_path)
              : suggest_name(*key, known, "a path refers to the result of the preceding steps"));
    }
    if (!node->fields.contains(*key))
      node->fields[*key] =
          inner != nullptr ? TypeNode(*inner) : TypeNode{.origin = visited_path.to_string()};
    node = &node->fields[*key];
  }
  return node;
}

Result<TypeNode> TypeNode::remove_field(const FieldRef& field) {
  const std::size_t step_count = field.path.get_steps().size();
  TypeNode removed = std::move(*TRY(resolve_path(field, step_count)));
  TRY(resolve_path(field, step_count - 1))->fields.erase(field.keys.back());
  for (std::size_t depth = field.scope.get_steps().size(); depth < step_count; ++depth)
    TRY(resolve_path(field, depth))->has_moved_fields = true;
  return removed;
}

Result<> TypeNode::insert_field(const FieldRef& field, TypeNode type_node) {
  TypeNode* node = TRY(resolve_path(field, field.scope.get_steps().size()));
  for (const std::string& key : field.keys) {
    if (node->kind != Kind::Map && !accepts_unknown_fields(*node)) {
      return field.make_error(fmt::format("{} would be inside {}, which is {}", field.to_string(),
                                          node->origin, node->get_kind_name()),
                              "move that field in an earlier step");
    }
    const TypeNode parent{.kind = Kind::Map, .origin = type_node.origin, .has_moved_fields = true};
    node = &node->fields.try_emplace(key, parent).first->second;
  }
  if (!node->is_emptied_by_steps()) {
    return field.make_error(fmt::format("{} would overwrite {}", field.to_string(), node->origin),
                            "move or remove that field, or all that is in it, in another step");
  }
  *node = std::move(type_node);
  return {};
}

bool TypeNode::is_emptied_by_steps() const {
  return has_moved_fields && !accepts_unknown_fields(*this) && element_type.empty() &&
         std::ranges::all_of(std::views::values(fields), &TypeNode::is_emptied_by_steps);
}

std::string_view TypeNode::get_kind_name() const {
  static constexpr std::array kNames = {"of no known type", "of any type", "a boolean",
                                        "an integer",       "a number",    "a string",
                                        "an int-or-string", "a list",      "an object"};
  return kind == Kind::Map && !element_type.empty() ? "a map" : kNames.at(std::to_underlying(kind));
}

}  // namespace crdsmith::conversion
