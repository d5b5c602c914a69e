#include "rules/normalize/revert.hpp"

#include <fmt/format.h>

#include <ranges>

#include "validation/object/validator.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::rules {
namespace {

using schema::Schema;

// Returns a null value if the field is absent.
const Value& get_field(const Value& scope, const std::vector<std::string>& keys) {
  const Value* value = &scope;
  for (const std::string& key : keys) value = &(*value)[key];
  return *value;
}

const Schema& get_field_schema(const Schema& scope, const std::vector<std::string>& keys) {
  const Schema* schema = &scope;
  for (const std::string& key : keys) {
    schema = schema->find_member(key);
    if (schema == nullptr) return Schema::get_untyped_schema();
  }
  return *schema;
}

void revert_change(const Change& change, Value& scope) {
  std::vector<Value*> chain = {&scope};
  for (const std::string& key : change.keys) {
    const bool creates_field = change.before && !change.only_if_empty;
    Value* next = creates_field ? &chain.back()->ensure(key) : chain.back()->find(key);
    if (next == nullptr) break;
    chain.push_back(next);
  }
  if (change.before) {
    const bool is_present = chain.size() > change.keys.size();
    if (is_present && (!change.only_if_empty || *chain.back() == Value::map()))
      *chain.back() = *change.before;
    return;
  }
  for (std::size_t depth = chain.size() - 1;
       depth > 0 && depth + change.created_parent_count >= change.keys.size(); --depth) {
    if (depth < change.keys.size() && *chain[depth] != Value::map()) break;
    chain[depth - 1]->erase(change.keys[depth - 1]);
  }
}

// Converts `updated` to the type of the deprecated field that the change `first` modified.
Result<Value> convert_update(const Change& first, const Value& updated,
                             const NormalizedScope& normalized,
                             k8s::KubernetesVersionRange kubernetes_versions) {
  const ReverseMapping& mapping = *first.reverse_mapping;
  const Schema& schema = get_field_schema(normalized.schema, first.keys);
  const std::string deprecated_path = normalized.path.append_keys(first.keys).to_string();
  std::string cause;
  if (const std::optional<Value> converted = mapping.convert(updated, schema)) {
    const validation::FieldErrorList errors = validation::collect_labeled_errors(
        kubernetes_versions, [&](k8s::KubernetesVersion release) {
          Value admitted = *converted;
          return validation::ValueValidator(release).admit(admitted, schema, deprecated_path);
        });
    if (!validation::has_errors(errors)) return *converted;
    cause = fmt::format(" ({})", validation::format_with_field(errors.front()));
  }
  return make_refused_error(
      fmt::format("{} was changed to a value that the deprecated {} cannot represent{}",
                  normalized.path.append_keys(mapping.keys).to_string(), deprecated_path, cause),
      fmt::format("keep the value, or {} in the original object", first.advice));
}

}  // namespace

void revert_changes(std::span<const Change> group, Value& scope) {
  for (const Change& change : std::views::reverse(group)) revert_change(change, scope);
}

Result<> revert_group_preserving_updates(std::span<const Change> group,
                                         const NormalizedScope& normalized,
                                         k8s::KubernetesVersionRange kubernetes_versions,
                                         Value& reconciled) {
  const Change& first = group.front();
  const ReverseMapping* mapping = first.reverse_mapping;
  const std::vector<std::string>& keys = mapping != nullptr ? mapping->keys : first.keys;
  const Value& current = get_field(reconciled, keys);
  std::optional<Value> converted;
  if (current != get_field(normalized.value, keys) && !first.only_if_empty) {
    // A changed default or ignored field keeps its new value. A removed value removes its
    // deprecated field too.
    if (mapping == nullptr || current.is_null()) return {};
    if (mapping->convert)
      converted = TRY(convert_update(first, current, normalized, kubernetes_versions));
  }
  if (keys != first.keys) {
    const Value& deprecated = get_field(reconciled, first.keys);
    if (!deprecated.is_null() && deprecated != first.before && deprecated != converted) {
      return make_refused_error(fmt::format("{} and {} disagree in the reconciled object",
                                            normalized.path.append_keys(first.keys).to_string(),
                                            normalized.path.append_keys(keys).to_string()),
                                "set only the second");
    }
  }
  revert_changes(group, reconciled);
  if (converted) revert_change({.keys = first.keys, .before = std::move(converted)}, reconciled);
  return {};
}

}  // namespace crdsmith::rules
