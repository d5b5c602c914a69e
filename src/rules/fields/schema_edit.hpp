#pragma once

#include <span>
#include <string>
#include <vector>

#include "rules/arguments.hpp"

// Idempotent edits of an openAPIV3Schema.
namespace crdsmith::rules {

// Returns the schema of `field`, or an error that suggests a similar field name. An edit of an
// enclosing schema invalidates the pointer.
Result<Value*> find_field_schema(Value& root, const FieldRef& field);
// Returns the schema of the ancestor that is `levels` above `field`.
Result<Value*> find_ancestor_schema(Value& root, const FieldRef& field, std::size_t levels = 1);

// Returns an error if `root` does not declare `field`. The error states that the field rule's
// `schema` argument is required.
Result<> check_field_declaration(Value& root, const FieldRef& field);

// Declares `field` as `schema` unless it is already declared, and returns its schema. Sets its
// description to `text`, or to `default_text` if `text` is empty and the description has no
// deprecation notice.
Result<Value> add_legacy_field(Value& root, const FieldRef& field, Value schema,
                               const std::string& text, const std::string& default_text);

bool is_required(const Value& object, std::string_view name);
// Removes `name` from the `required` list of `object`. Returns whether it was listed.
bool make_optional(Value& object, std::string_view name);

// Returns a schema that is satisfied if the field at `keys` is present.
Value make_presence_schema(Keys keys);

// Adds `keyword: constraint` to `object`, under allOf if it already has `keyword`.
void add_constraint(Value& object, const std::string& keyword, Value constraint);

// Adds `alternative` to each anyOf and oneOf of `object` that contains `existing`.
void add_alternative(Value& object, const Value& existing, const Value& alternative);

// Both functions return an error if `field` is a list map key. `check_optional_field` also returns
// one if `field` has a default.
Result<> check_not_list_key(Value& root, const FieldRef& field);
Result<> check_optional_field(Value& root, const FieldRef& field);

// Constrains `object` to exactly one of `names` if any was required, and otherwise to at most one.
void add_exclusivity_constraint(Value& object, const std::vector<std::string>& names);

// Returns an error unless the list items that contain `field` declare `keys`.
Result<> check_list_keys(Value& root, const FieldRef& field, const std::vector<std::string>& keys);

// Returns an error unless `first` and `second` are different fields of the same object.
Result<> check_siblings(const FieldRef& first, const FieldRef& second);

}  // namespace crdsmith::rules
