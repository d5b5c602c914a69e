#include "rollout/preflight/schema_loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/request.hpp"
#include "fieldpath/managed_fields.hpp"
#include "fieldpath/path_element.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "schema/coerce.hpp"
#include "schema/structural_check.hpp"
#include "schema/walk.hpp"
#include "validation/metadata/metadata.hpp"

namespace crdsmith::rollout {
namespace {

using schema::Schema;

enum class Cause : std::uint8_t { Pruned, InvalidMetadata, WrongType, MissingKey, ObjectInSet };
using Losses = std::set<std::pair<Path, Cause>>;

bool is_set_of_containers(const Schema& node) {
  const Schema::Type type = node.get_item_schema().type;
  return node.list_type == Schema::ListType::Set && type != Schema::Type::Boolean &&
         type != Schema::Type::Number && type != Schema::Type::String;
}

// On each read, the server drops the members of an embedded resource that do not conform to
// ObjectMeta.
void add_metadata_losses(const schema::FieldPath& field_path, const Value& resource,
                         Losses& losses) {
  for (const char* key : {"apiVersion", "kind", "metadata"}) {
    const Value& value = resource[key];
    const bool has_type = key == std::string_view("metadata") ? value.is_map() : value.is_string();
    if (!value.is_null() && !has_type)
      losses.emplace(field_path.make_field_path(key).to_path(), Cause::InvalidMetadata);
  }
  const schema::FieldPath metadata_path = field_path.make_field_path("metadata");
  for (const Member& member : resource["metadata"].members()) {
    Value metadata = Value::map({member});
    validation::FieldErrorList unknown_fields;
    if (validation::decode_metadata(metadata, metadata_path, unknown_fields) ||
        !unknown_fields.empty()) {
      losses.emplace(metadata_path.make_field_path(member.key).to_path(), Cause::InvalidMetadata);
    }
  }
}

Losses find_losses(const Value& object, const Schema& schema) {
  Losses losses;
  for (schema::StructuralViolation& violation :
       schema::find_structural_violations(object, schema)) {
    using Kind = schema::StructuralViolation::Kind;
    losses.emplace(std::move(violation.path), violation.kind == Kind::Pruned ? Cause::Pruned
                                              : violation.kind == Kind::WrongType
                                                  ? Cause::WrongType
                                                  : Cause::MissingKey);
  }
  schema::walk_value(
      object, &schema, {},
      [&](const schema::FieldPath& field_path, const Value& value, const Schema* node) {
        if (node == nullptr || node == &Schema::get_untyped_schema()) return false;
        if (node->is_resource && node != &schema) add_metadata_losses(field_path, value, losses);
        const auto is_container = [](const Value& item) { return item.is_map() || item.is_list(); };
        if (node->list_type == Schema::ListType::Set &&
            std::ranges::any_of(value.items(), is_container)) {
          losses.emplace(field_path.to_path(), Cause::ObjectInSet);
        }
        return true;
      });
  return losses;
}

// Detects the two causes of data loss that the schema superset check omits: a new embedded resource
// and a new set of lists or maps.
bool adds_embedded_resource_or_set_list(const Schema* source, const Schema* target) {
  if (source == nullptr || target == nullptr || target == &Schema::get_untyped_schema())
    return false;
  if (target->is_resource && !source->is_resource) return true;
  if (is_set_of_containers(*target) && !is_set_of_containers(*source)) return true;
  const auto is_affected = [&](const auto& property) {
    return adds_embedded_resource_or_set_list(source->find_member(property.first),
                                              target->find_member(property.first));
  };
  return std::ranges::any_of(target->properties, is_affected) ||
         std::ranges::any_of(source->properties, is_affected) ||
         adds_embedded_resource_or_set_list(source->find_additional_properties(),
                                            target->find_additional_properties()) ||
         adds_embedded_resource_or_set_list(&source->get_item_schema(), target->items.get());
}

std::string describe_loss(Cause cause, std::string_view version) {
  if (cause == Cause::Pruned) return fmt::format("the schema of {} drops it", version);
  if (cause == Cause::InvalidMetadata) {
    return fmt::format("{} drops it, as it is not valid in an embedded resource", version);
  }
  const char* problem = cause == Cause::WrongType    ? "has the wrong type"
                        : cause == Cause::MissingKey ? "lacks a list key"
                                                     : "is a set of objects or lists";
  return fmt::format("{} in {}, so the server cannot keep the object's field managers", problem,
                     version);
}

// `path` is owned if a field manager owns a field at or below it, or an atomic value that contains
// it.
bool is_owned(const Value& object, const Path& path, const std::set<Path>& atomic_parents) {
  const auto entries = fieldpath::parse_managed_fields(object);
  // Without managedFields, a default cannot be distinguished from a value that a user set.
  if (!entries || entries->empty()) return true;
  bool is_found = false;
  for (const fieldpath::ManagedFieldsEntry& entry : *entries) {
    entry.fields.for_each_member(
        object, object, [&](const Path& owned, const Value*, const Value*) {
          is_found = is_found || owned.starts_with(path) || atomic_parents.contains(owned);
        });
  }
  return is_found;
}

}  // namespace

void add_schema_losses(ObjectFindings& findings, const Value& object, std::string_view version,
                       const Schema& schema, const Schema* already_lost) {
  const Losses losses = find_losses(object, schema);
  if (losses.empty()) return;
  const Losses exempt = already_lost != nullptr ? find_losses(object, *already_lost) : Losses();
  const bool has_managers = !k8s::get_managed_fields(object).empty();
  for (const auto& loss : losses) {
    const auto& [path, cause] = loss;
    const bool loses_field = cause == Cause::Pruned || cause == Cause::InvalidMetadata;
    if (exempt.contains(loss) || (!loses_field && !has_managers)) continue;
    findings.add({loses_field ? Finding::Kind::LostField : Finding::Kind::LostOwner,
                  k8s::format_object_name(object), path, describe_loss(cause, version)},
                 k8s::get_version(object));
  }
}

bool is_lossless(const Schema& source, const Schema& target) {
  return schema::is_superset(target, source) &&
         !adds_embedded_resource_or_set_list(&source, &target);
}

bool is_implicit_default(const Value& object, const Path& path, const Schema& schema) {
  const Value* value = &object;
  const Schema* node = &schema;
  Path prefix;
  std::set<Path> atomic_parents;
  for (const Path::Step& step : path.get_steps()) {
    if (fieldpath::is_atomic(*value, *node)) atomic_parents.insert(prefix);
    if (const auto* key = std::get_if<std::string>(&step)) {
      value = value->find(*key);
      node = node->find_member(*key);
    } else {
      const std::size_t index = std::get<std::size_t>(step);
      value = index < value->items().size() ? &value->items()[index] : nullptr;
      node = &node->get_item_schema();
    }
    if (value == nullptr || node == nullptr) return false;
    prefix.push_step(step);
    if (node->default_value.is_null()) continue;
    Value expected = node->default_value;
    schema::apply_defaults(expected, *node);
    if (*value == expected && !is_owned(object, path, atomic_parents)) return true;
  }
  return false;
}

}  // namespace crdsmith::rollout
