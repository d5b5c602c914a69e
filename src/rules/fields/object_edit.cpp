#include "rules/fields/object_edit.hpp"

#include <fmt/format.h>

#include "fieldpath/path_element.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::rules {
namespace {

using schema::Schema;

std::unexpected<Error> make_wrong_type_error(const Path& path, const Value& value,
                                             std::string_view expected) {
  return make_bad_input_error(
      fmt::format("{} must be {}, not {}", path.to_string(), expected, value.type_name()));
}

}  // namespace

Result<> ObjectEdit::for_each_in_scope(const FieldRef& field,
                                       const std::vector<std::string>& list_keys,
                                       const std::function<Result<>()>& visit) {
  list_keys_ = &list_keys;
  return visit_scope(object_, field.scope.get_steps(), visit);
}

Result<> ObjectEdit::visit_scope(Value& value, std::span<const Path::Step> steps,
                                 const std::function<Result<>()>& visit) {
  if (steps.empty()) {
    container_ = &value;
    return visit();
  }
  const auto enter = [&](Path::Step step, Value& inner) {
    const auto entered = path_.enter_step(std::move(step));
    return visit_scope(inner, steps.subspan(1), visit);
  };
  if (const auto* key = std::get_if<std::string>(&steps.front())) {
    if (!value.is_map()) return make_wrong_type_error(path_, value, "an object");
    Value* inner = value.find(*key);
    return inner == nullptr || inner->is_null() ? Result<>() : enter(*key, *inner);
  }
  if (!value.is_map() && !value.is_list())
    return make_wrong_type_error(path_, value, "a list or map");
  for (std::size_t index = 0; Value& item : value.items()) TRY(enter(index++, item));
  for (const auto& [key, member] : value.members()) {
    if (!member.is_null()) TRY(enter(key, *value.find(key)));
  }
  return {};
}

Result<Value*> ObjectEdit::find(const std::vector<std::string>& keys) const {
  Value* value = container_;
  for (std::size_t depth = 0; depth < keys.size() && value != nullptr; ++depth) {
    if (depth > 0 && value->is_null()) return nullptr;
    if (!value->is_map())
      return make_wrong_type_error(path_.append_keys(std::span(keys).first(depth)), *value,
                                   "an object");
    value = value->find(keys[depth]);
  }
  return value;
}

Change* ObjectEdit::log_change(const std::vector<std::string>& keys, const Value* before) {
  if (log_ == nullptr) return nullptr;
  return &log_->emplace_back(path_, keys, before != nullptr ? std::optional(*before) : std::nullopt,
                             0, list_keys_);
}

Result<> ObjectEdit::set_field(const std::vector<std::string>& keys, Value value,
                               const std::string& advice) {
  const Value* before = TRY(find(keys));
  Value* slot = container_;
  std::size_t created_parent_count = 0;
  for (std::size_t depth = 0; depth < keys.size(); ++depth) {
    const Value* present = slot->find(keys[depth]);
    if (depth + 1 < keys.size() && present == nullptr) ++created_parent_count;
    if (depth + 1 < keys.size() && present != nullptr && present->is_null()) {
      // A null parent is restored to null if it is empty when this change is reverted.
      if (Change* change = log_change(
              std::vector<std::string>(std::from_range, std::span(keys).first(depth + 1)),
              present)) {
        change->only_if_empty = true;
      }
    }
    slot = &slot->ensure(keys[depth]);
  }
  if (Change* change = log_change(keys, before)) {
    change->created_parent_count = created_parent_count;
    change->advice = advice;
  }
  *slot = std::move(value);
  return {};
}

Value ObjectEdit::remove_field(const std::vector<std::string>& keys, const std::string& advice) {
  Value* parent = container_;
  for (const std::string& key : std::span(keys).first(keys.size() - 1)) parent = parent->find(key);
  Value& slot = *parent->find(keys.back());
  if (Change* change = log_change(keys, &slot)) change->advice = advice;
  Value removed = std::move(slot);
  parent->erase(keys.back());
  return removed;
}

void ObjectEdit::mark_generated_field(const std::vector<std::string>& keys) {
  log_change(keys, nullptr);
}

void ObjectEdit::group_changes(std::size_t first, const ReverseMapping& mapping) {
  if (log_ == nullptr) return;
  (*log_)[first].reverse_mapping = &mapping;
  for (Change& change : std::span(*log_).subspan(first + 1)) change.continues_group = true;
}

const Schema* ObjectEdit::find_schema(std::span<const std::string> keys) const {
  const Schema* schema = &schema_;
  for (const Path::Step& step : path_.get_steps()) {
    const auto* key = std::get_if<std::string>(&step);
    if (schema != nullptr)
      schema = key != nullptr ? schema->find_member(*key) : &schema->get_item_schema();
  }
  for (const std::string& key : keys) {
    if (schema != nullptr) schema = schema->find_member(key);
  }
  return schema;
}

bool ObjectEdit::is_from_cluster() const {
  return !k8s::get_uid(object_).empty() || !object_["metadata"]["managedFields"].is_null();
}

std::optional<std::vector<std::string>> ObjectEdit::get_path_elements(
    const std::vector<std::string>& keys) const {
  std::vector<std::string> elements;
  elements.reserve(path_.get_steps().size() + keys.size() + 1);
  const Value* value = &object_;
  const Schema* schema = &schema_;
  const auto add_member = [&](const std::string& key) {
    if (schema == nullptr || schema->is_atomic_map) return false;
    elements.push_back("f:" + key);
    schema = schema->find_member(key);
    value = &(*value)[key];
    return true;
  };
  for (const Path::Step& step : path_.get_steps()) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      if (!add_member(*key)) return std::nullopt;
      continue;
    }
    if (schema == nullptr || schema->list_type != Schema::ListType::Map) return std::nullopt;
    value = &value->items()[std::get<std::size_t>(step)];
    elements.push_back(fieldpath::format_item_element(*value, *schema));
    schema = &schema->get_item_schema();
  }
  // If an ancestor is atomic, that ancestor is the owned field.
  const std::size_t scope_length = elements.size();
  for (const std::string& key : keys) {
    if (!add_member(key)) break;
  }
  return elements.size() > scope_length ? std::optional(std::move(elements)) : std::nullopt;
}

std::span<ObjectEdit::OwnedFields> ObjectEdit::get_owned_fields() {
  if (!owned_fields_.empty()) return owned_fields_;
  for (const Value& entry : k8s::get_managed_fields(object_)) {
    owned_fields_.emplace_back(
        fieldpath::FieldSet::parse(entry["fieldsV1"]).value_or(fieldpath::FieldSet()),
        !options_.controller.empty() && entry["manager"].text() == options_.controller);
  }
  return owned_fields_;
}

ObjectEdit::Owner ObjectEdit::get_owner(const std::vector<std::string>& keys) {
  Owner owner = Owner::None;
  const auto elements = get_path_elements(keys);
  for (const OwnedFields& entry : get_owned_fields()) {
    if (elements && !entry.fields.get_subset(*elements).empty())
      owner = std::max(owner, entry.is_controller ? Owner::Controller : Owner::User);
  }
  return owner;
}

void ObjectEdit::move_ownership(const std::vector<std::string>& from,
                                const std::vector<std::string>& to,
                                const std::vector<std::string>& suffix) {
  if (k8s::get_managed_fields(object_).empty()) return;
  const auto source = get_path_elements(from);
  if (!source) return;
  std::vector<std::string> destination_keys = to;
  destination_keys.append_range(suffix);
  const auto target = get_path_elements(destination_keys);
  // Moving a field out of an atomic object does not change the field manager of that object.
  const bool is_own_field = source->back().substr(2) == from.back();
  for (OwnedFields& entry : get_owned_fields()) {
    if (entry.fields.get_subset(*source).empty()) continue;
    entry.is_modified = true;
    const fieldpath::FieldSet owned =
        is_own_field ? entry.fields.extract_subset(*source) : fieldpath::FieldSet();
    if (!target) continue;
    if (is_own_field && suffix.empty() && target->back().substr(2) == to.back()) {
      entry.fields.insert_subset(*target, owned);
    } else {
      entry.fields.insert(*target);
    }
  }
}

void ObjectEdit::write_managed_fields() {
  for (std::size_t index = 0; index < owned_fields_.size(); ++index) {
    if (!owned_fields_[index].is_modified) continue;
    object_.ensure("metadata").ensure("managedFields").items()[index].ensure("fieldsV1") =
        owned_fields_[index].fields.to_fields_v1();
  }
}

}  // namespace crdsmith::rules
