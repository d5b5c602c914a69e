#include "rules/fields/ignore.hpp"

#include <algorithm>

#include "rules/fields/schema_edit.hpp"

namespace crdsmith::rules {

Result<> IgnoreRule::read_common_arguments(const Arguments& arguments) {
  field_ = TRY(arguments.read_field("path"));
  list_keys_ = TRY(arguments.read_strings("key"));
  description_ = TRY(arguments.read_string("description"));
  return {};
}

Result<> IgnoreRule::read_arguments(const Arguments& arguments) {
  TRY(arguments.check_keys({"path", "schema", "key", "description"}));
  schema_ = arguments["schema"];
  const std::vector<std::string> types = {"array",  "boolean", "integer",
                                          "number", "object",  "string"};
  const std::string& type = schema_["type"].text();
  const bool is_untyped = schema_["x-kubernetes-preserve-unknown-fields"].is_true() ||
                          schema_["x-kubernetes-int-or-string"].is_true();
  if (!schema_.is_null() && !(is_untyped && type.empty()) &&
      (!std::ranges::contains(types, type) || (type == "array" && !schema_["items"].is_map()))) {
    return arguments.make_error(schema_, "the schema needs a type, and an array its items",
                                suggest_name(type, types, "as in {type: string}"));
  }
  return read_common_arguments(arguments);
}

Result<> IgnoreRule::decorate(Value& schema) const {
  TRY(check_list_keys(schema, field_, list_keys_));
  if (schema_.is_null()) TRY(check_field_declaration(schema, field_));
  const std::string& schema_description = schema_["description"].text();
  TRY(add_legacy_field(schema, field_, schema_,
                       description_.empty() ? schema_description : description_,
                       "DEPRECATED. This field has no effect."));
  return {};
}

Result<> IgnoreRule::normalize(ObjectEdit& edit) const {
  return edit.for_each_in_scope(field_, list_keys_, [&]() -> Result<> {
    if (TRY(edit.find(field_.keys)) == nullptr) return {};
    edit.remove_field(field_.keys, advice_);
    edit.move_ownership(field_.keys, {});
    return {};
  });
}

Result<RulePointer> read_ignore(const Arguments& arguments) {
  return read_rule<IgnoreRule>(arguments);
}

}  // namespace crdsmith::rules
