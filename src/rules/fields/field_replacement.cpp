#include "rules/fields/field_replacement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/option_name.hpp"
#include "encoding/json/json.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {

namespace {

using Owner = ObjectEdit::Owner;

// Returns whether the CEL `expression` selects the dotted path `fields`.
bool has_field_selection(std::string expression, const std::string& fields) {
  std::erase(expression, '?');
  const std::string selection = "." + fields;
  for (std::size_t offset = 0;
       (offset = expression.find(selection, offset)) != std::string::npos;) {
    offset += selection.size();
    if (std::isalnum(static_cast<unsigned char>(expression[offset])) == 0 &&
        expression[offset] != '_' && expression[offset] != '(')
      return true;
  }
  return false;
}

// Returns whether defaulting could have produced all of `value`. `inherited_default` is the
// corresponding part of an ancestor's default.
bool is_defaulted(const Value& value, const schema::Schema* schema,
                  const Value& inherited_default) {
  const Value& expected =
      inherited_default.is_null() && schema != nullptr ? schema->default_value : inherited_default;
  if (!value.is_map() || !expected.is_map()) return value == expected;
  return std::ranges::all_of(value.members(), [&](const Member& member) {
    return is_defaulted(member.value, schema != nullptr ? schema->find_member(member.key) : nullptr,
                        expected[member.key]);
  });
}

}  // namespace

Result<> FieldReplacementRule::read_common_arguments(const Arguments& arguments) {
  from_ = TRY(arguments.read_field("from"));
  to_ = TRY(arguments.read_field("to"));
  list_keys_ = TRY(arguments.read_strings("key"));
  description_ = TRY(arguments.read_string("description"));
  advice_ = "use " + to_.to_string();
  moved_mapping_ = {to_.keys,
                    std::bind_front(&FieldReplacementRule::convert_to_legacy_value, this)};
  overridden_mapping_ = {to_.keys};
  if (from_.path == to_.path)
    return to_.make_error("from and to are the same path", "name the new field in to");
  if (from_.path.starts_with(to_.path) || to_.path.starts_with(from_.path)) {
    return to_.make_error("one of from and to is inside the other",
                          "in one version, a field has one type; give the new one another name");
  }
  if (from_.scope != to_.scope) {
    return to_.make_error("from and to must have the same prefix up to their last [*]",
                          "a value can move only inside its item");
  }
  return {};
}

Result<Value> FieldReplacementRule::declare_legacy_field(Value& schema, Value legacy) const {
  TRY(check_list_keys(schema, from_, list_keys_));
  Value declared =
      TRY(add_legacy_field(schema, from_, std::move(legacy), description_,
                           fmt::format("DEPRECATED. Use `{}` instead.", to_.to_string())));
  TRY(check_optional_field(schema, from_));
  TRY(check_not_list_key(schema, to_));
  TRY(check_validations(schema));
  const Keys successor = Keys(to_.keys).subspan(count_common_keys());
  add_alternative(*TRY(find_ancestor_schema(schema, to_, successor.size())),
                  make_presence_schema(successor),
                  make_presence_schema(Keys(from_.keys).subspan(count_common_keys())));
  return declared;
}

std::size_t FieldReplacementRule::count_common_keys() const {
  return std::ranges::mismatch(from_.keys, to_.keys).in1 - from_.keys.begin();
}

// A CEL validation rule that reads only the replacement field would reject an object with the
// legacy field, or not validate its value.
Result<> FieldReplacementRule::check_validations(Value& schema) const {
  const std::size_t nearest_level = to_.keys.size() - count_common_keys();
  for (std::size_t levels = nearest_level; levels <= to_.path.get_steps().size(); ++levels) {
    const Keys successor = Keys(to_.keys).last(std::min(levels, to_.keys.size()));
    for (const Value& validation :
         (*TRY(find_ancestor_schema(schema, to_, levels)))["x-kubernetes-validations"].items()) {
      const std::string& rule = validation["rule"].text();
      if (!has_field_selection(rule, join_strings(successor, ".")) ||
          has_field_selection(rule, from_.keys[count_common_keys()]))
        continue;
      return to_.make_error(fmt::format("the CEL rule {} reads {} but not {}", to_json(rule),
                                        to_.to_string(), from_.to_string()),
                            "make it cover both, or move it onto the field itself");
    }
  }
  return {};
}

Result<> FieldReplacementRule::normalize(ObjectEdit& edit) const {
  return edit.for_each_in_scope(from_, list_keys_, [&] { return move_value(edit); });
}

Result<> FieldReplacementRule::move_value(ObjectEdit& edit) const {
  const Value* legacy = TRY(edit.find(from_.keys));
  if (legacy == nullptr) return {};
  if (legacy->is_null()) {
    edit.remove_field(from_.keys, advice_);
    edit.move_ownership(from_.keys, {});
    return {};
  }
  const std::size_t first_change = edit.get_change_count();
  Value converted = TRY(convert_value(edit.remove_field(from_.keys, advice_), edit));
  const Value* successor = TRY(edit.find(to_.keys));
  const bool has_successor = successor != nullptr && !successor->is_null();
  const bool is_consistent = !has_successor || *successor == converted;
  if (!is_consistent &&
      (is_always_overridden(converted) || !TRY(has_legacy_precedence(edit, *successor)))) {
    edit.move_ownership(from_.keys, {});
    edit.group_changes(first_change, overridden_mapping_);
    return {};
  }
  if (has_successor && edit.get_owner(to_.keys) == Owner::Controller)
    edit.mark_generated_field(to_.keys);
  if (!is_consistent) edit.move_ownership(to_.keys, {});
  edit.move_ownership(from_.keys, to_.keys, get_owned_suffix(converted));
  if (!has_successor || !is_consistent) TRY(edit.set_field(to_.keys, std::move(converted)));
  edit.group_changes(first_change, moved_mapping_);
  return {};
}

// If the legacy field and the successor differ, the field that a user's field manager owns takes
// precedence.
Result<bool> FieldReplacementRule::has_legacy_precedence(ObjectEdit& edit,
                                                         const Value& successor) const {
  const bool is_legacy_user_owned = edit.get_owner(from_.keys) == Owner::User;
  if (is_legacy_user_owned != (edit.get_owner(to_.keys) == Owner::User))
    return is_legacy_user_owned;
  Value inherited_default;
  for (std::size_t depth = 1; depth < to_.keys.size(); ++depth) {
    if (inherited_default.is_null())
      inherited_default = edit.find_schema(Keys(to_.keys).first(depth))->default_value;
    inherited_default = Value(inherited_default[to_.keys[depth]]);
  }
  if (edit.is_from_cluster() &&
      is_defaulted(successor, edit.find_schema(to_.keys), inherited_default))
    return true;
  return make_refused_error(
      fmt::format("{} and {} disagree", edit.format_path(from_.keys), edit.format_path(to_.keys)),
      edit.is_from_cluster() && edit.get_options().controller.empty()
          ? "remove one; if a controller wrote it, name that with " + format_option("controller")
          : "remove one");
}

}  // namespace crdsmith::rules
