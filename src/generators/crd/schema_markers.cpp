#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "encoding/json/json.hpp"
#include "generators/crd/marker_handlers.hpp"
#include "golang/package.hpp"

namespace crdsmith::generators {
namespace {

using markers::kField;
using markers::kPackage;
using markers::kType;
using markers::Parameter;

using ApplyToSchema = decltype(MarkerHandler::apply_to_schema);

constexpr unsigned kTypeOrField = kType | kField;
constexpr int kEarlyOrder = -1;
constexpr int kItemsOrderOffset = 100;

std::string make_validation_name(const std::string& name) {
  return "kubebuilder:validation:" + name;
}

// `expected_type` is a JSON type. "number" also matches integers, and an empty string matches any
// type.
Result<> check_type(const SchemaNode& node, std::string_view expected_type) {
  const std::string& type = node.get_type();
  if (expected_type.empty() || type == expected_type ||
      (expected_type == "number" && type == "integer") ||
      (expected_type == "string" && node.get_keyword("x-kubernetes-int-or-string").is_true()) ||
      (type.empty() && !node.cycle.empty())) {
    return {};
  }

  return make_bad_input_error(fmt::format("the marker requires type {}, but the schema is {}",
                                          expected_type,
                                          type.empty() ? "untyped" : "of type " + type));
}

// Returns a callback that sets `keyword`. As in Go's serialization, false and empty values are
// omitted.
ApplyToSchema make_keyword_setter(std::string keyword, std::string expected_type = {}) {
  return [keyword = std::move(keyword), expected_type = std::move(expected_type)](
             const SchemaTarget& target, const Value& value) -> Result<> {
    TRY(check_type(target.node, expected_type));
    if (target.node.get_type() == "integer" && value.real() != std::trunc(value.real())) {
      return make_bad_input_error(
          fmt::format("{} has a fractional part, but the schema has type integer", to_json(value)));
    }
    target.node.keywords.ensure(keyword) = value.is_null() ? Value(true) : value;
    if (value == Value(false) || value == Value("") || value == Value::list())
      target.node.keywords.erase(keyword);
    return {};
  };
}

ApplyToSchema make_enum_keyword_setter(std::string keyword, std::string expected_type,
                                       std::vector<std::string> choices) {
  return
      [set = make_keyword_setter(std::move(keyword), std::move(expected_type)),
       choices = std::move(choices)](const SchemaTarget& target, const Value& value) -> Result<> {
        if (std::ranges::contains(choices, value.text())) return set(target, value);
        return make_bad_input_error(
            fmt::format("\"{}\" is not one of {}", value.text(), join_strings(choices)),
            suggest_name(value.text(), choices));
      };
}

ApplyToSchema make_value_setter(std::string keyword) {
  return
      [keyword = std::move(keyword)](const SchemaTarget& target, const Value& value) -> Result<> {
        if (!value.is_null()) target.node.keywords.ensure(keyword) = value;
        return {};
      };
}

Result<> set_default(const SchemaTarget& target, const Value& value) {
  const bool is_empty_list = target.node.get_type() == "array" && value == Value::map();
  target.node.keywords.ensure("default") = is_empty_list ? Value::list() : value;
  return {};
}

Result<> set_type(const SchemaTarget& target, const Value& value) {
  target.node.has_explicit_type = true;
  return make_keyword_setter("type")(target, value);
}

Result<> set_title(const SchemaTarget& target, const Value& value) {
  if (!value.is_string())
    return make_bad_input_error("a title must be a string", "put it in quotes");
  return make_keyword_setter("title")(target, value);
}

Value remove_empty_strings(const Value& arguments) {
  Value filtered = Value::map();
  for (const auto& [key, value] : arguments.members()) {
    if (value != Value("")) filtered.ensure(key) = value;
  }
  return filtered;
}

Result<> set_external_docs(const SchemaTarget& target, const Value& arguments) {
  const std::string& url = arguments["url"].text();
  if (!url.contains(':') && !url.starts_with('/'))
    return make_bad_input_error(fmt::format("\"{}\" is not a URL", url));
  target.node.keywords.ensure("externalDocs") = remove_empty_strings(arguments);
  return {};
}

Result<> add_validation_rule(const SchemaTarget& target, const Value& arguments) {
  const std::vector<std::string> reasons = {"FieldValueRequired", "FieldValueInvalid",
                                            "FieldValueForbidden", "FieldValueDuplicate"};
  const std::string& reason = arguments["reason"].text();
  if (!reason.empty() && !std::ranges::contains(reasons, reason)) {
    return make_bad_input_error(
        fmt::format("the reason {} is not one of {}", reason, join_strings(reasons)),
        suggest_name(reason, reasons));
  }
  Value rule = remove_empty_strings(arguments);
  rule.ensure("rule") = arguments["rule"];
  target.node.keywords.ensure("x-kubernetes-validations").append(std::move(rule));
  return {};
}

Result<> add_list_key(const SchemaTarget& target, const Value& key) {
  TRY(check_type(target.node, "array"));
  if (target.node.get_keyword("x-kubernetes-list-type").text() != "map") {
    return make_bad_input_error("the marker requires a list of type map", "add +listType=map");
  }
  Value& keys = target.node.keywords.ensure("x-kubernetes-list-map-keys");
  if (!std::ranges::contains(keys.items(), key)) keys.append(key);
  return {};
}

Result<> add_immutability_rule(const SchemaTarget& target, const Value&) {
  add_cel_rule(target.node, "self == oldSelf", "field is immutable");
  return {};
}

Result<> require_non_empty_value(const SchemaTarget& target, const Value&) {
  SchemaNode& node = target.node;
  const std::string type = node.keywords["type"].is_null() ? node.apparent_type : node.get_type();
  const char* bound = type == "string"  ? "minLength"
                      : type == "array" ? "minItems"
                                        : "minProperties";
  const bool has_size =
      type == "string" || type == "array" || type == "object" || node.named != nullptr;
  if (has_size && node.keywords[bound].is_null()) node.keywords.ensure(bound) = 1;
  return {};
}

Result<> enumerate_constants(const SchemaTarget& target, const Value&) {
  if (target.decl == nullptr) return make_bad_input_error("the marker must be on the field's type");
  if (!target.node.get_type().empty()) TRY(check_type(target.node, "string"));
  std::vector<std::string> values =
      target.decl->file->get_package().get_string_literals(target.decl->name);
  if (values.empty())
    return make_bad_input_error(fmt::format("no constant has the type {}", target.decl->name));
  std::ranges::sort(values, {}, [](const std::string& value) { return to_json(value); });
  target.node.has_explicit_type = true;
  target.node.keywords.ensure("type") = "string";
  target.node.keywords.ensure("enum") = Value::list_of(values);
  return {};
}

// Returns a callback that adds a CEL validation rule. `term` is the format string for each field,
// and `rule` the format string for the joined terms.
ApplyToSchema make_field_count_rule(std::string term, std::string separator, std::string rule,
                                    std::string message) {
  return
      [term = std::move(term), separator = std::move(separator), rule = std::move(rule),
       message = std::move(message)](const SchemaTarget& target, const Value& fields) -> Result<> {
        std::vector<std::string> terms;
        for (const std::string& field : fields.texts()) {
          if (field.contains('.'))
            return make_bad_input_error(field + " is not a field of this struct",
                                        "use an XValidation rule");
          if (std::ranges::contains(target.node.keywords["required"].texts(), field)) {
            return make_bad_input_error(fmt::format("the field {} is required", field),
                                        "add omitempty and +optional to the field");
          }
          terms.push_back(replace_all(term, "{}", field));
        }
        if (terms.empty()) return {};
        add_cel_rule(target.node, replace_all(rule, "{}", join_strings(terms, separator)),
                     replace_all(message, "{}", join_strings(fields.texts(), " ")));
        return {};
      };
}

// Returns the validation markers that also have an "items:" variant.
std::vector<MarkerHandler> make_validation_handlers() {
  const auto make_keyword_handler = [](const std::string& name, Parameter::Type type,
                                       const std::string& expected_type) {
    const std::string key = to_lowercase(name.substr(0, 1)) + name.substr(1);
    return MarkerHandler{
        name, kTypeOrField, {{"", type}}, "Sets " + key, make_keyword_setter(key, expected_type)};
  };
  const auto make_flag_handler = [](const std::string& name, const std::string& key,
                                    int order = 0) {
    return MarkerHandler{name, kTypeOrField, {}, "Sets " + key, make_keyword_setter(key),
                         {},   order};
  };
  return {
      make_keyword_handler("Maximum", Parameter::Type::Number, "number"),
      make_keyword_handler("Minimum", Parameter::Type::Number, "number"),
      make_keyword_handler("ExclusiveMaximum", Parameter::Type::Boolean, "number"),
      make_keyword_handler("ExclusiveMinimum", Parameter::Type::Boolean, "number"),
      make_keyword_handler("MultipleOf", Parameter::Type::Number, "number"),
      make_keyword_handler("MaxProperties", Parameter::Type::Integer, "object"),
      make_keyword_handler("MinProperties", Parameter::Type::Integer, "object"),
      make_keyword_handler("MaxLength", Parameter::Type::Integer, "string"),
      make_keyword_handler("MinLength", Parameter::Type::Integer, "string"),
      make_keyword_handler("Pattern", Parameter::Type::String, "string"),
      make_keyword_handler("MaxItems", Parameter::Type::Integer, "array"),
      make_keyword_handler("MinItems", Parameter::Type::Integer, "array"),
      make_keyword_handler("UniqueItems", Parameter::Type::Boolean, "array"),
      make_keyword_handler("Enum", Parameter::Type::AnyList, ""),
      make_keyword_handler("Format", Parameter::Type::String, ""),
      {"Type",
       kTypeOrField,
       {{"", Parameter::Type::String}},
       "Overrides the type",
       set_type,
       {},
       kEarlyOrder},
      make_flag_handler("XPreserveUnknownFields", "x-kubernetes-preserve-unknown-fields"),
      make_flag_handler("XEmbeddedResource", "x-kubernetes-embedded-resource"),
      make_flag_handler("XIntOrString", "x-kubernetes-int-or-string", kEarlyOrder),
      {"XValidation",
       kTypeOrField,
       {{"rule"},
        {"message", Parameter::Type::String, true},
        {"messageExpression", Parameter::Type::String, true},
        {"reason", Parameter::Type::String, true},
        {"fieldPath", Parameter::Type::String, true},
        {"optionalOldSelf", Parameter::Type::Boolean, true}},
       "Adds a CEL rule",
       add_validation_rule},
  };
}

MarkerHandler make_items_handler(MarkerHandler handler) {
  handler.name = make_validation_name("items:" + handler.name);
  handler.help += " for each item";
  handler.order += kItemsOrderOffset;
  handler.apply_to_schema = [apply = handler.apply_to_schema](const SchemaTarget& list,
                                                              const Value& value) -> Result<> {
    TRY(check_type(list.node, "array"));
    if (!list.node.items)
      return make_bad_input_error("the items belong to a named list type",
                                  "move the marker to that type");
    return list.node.items->has_error ? Result<>() : apply({*list.node.items, list.decl}, value);
  };
  return handler;
}

}  // namespace

void add_cel_rule(SchemaNode& node, std::string rule, std::string message) {
  node.keywords.ensure("x-kubernetes-validations")
      .append(Value::map({{"rule", std::move(rule)}, {"message", std::move(message)}}));
}

std::vector<MarkerHandler> make_schema_handlers() {
  const std::vector<Parameter> text = {{"", Parameter::Type::String}};
  const std::vector<Parameter> any = {{"", Parameter::Type::Any}};
  const std::vector<Parameter> fields = {{"", Parameter::Type::Strings}};
  const std::string count_term = "(has(self.{})?1:0)";
  const ApplyToSchema list_type =
      make_enum_keyword_setter("x-kubernetes-list-type", "array", {"atomic", "set", "map"});
  const ApplyToSchema map_type =
      make_enum_keyword_setter("x-kubernetes-map-type", "object", {"atomic", "granular"});
  std::vector<MarkerHandler> handlers = {
      {make_validation_name("Optional"),
       kField | kPackage,
       {},
       "Makes the field optional, or all by default"},
      {make_validation_name("Required"), kField | kPackage, {}, "Makes the field required"},
      {"optional", kField, {}, "Makes the field optional"},
      {"required", kField, {}, "Makes the field required"},
      {"k8s:optional", kField, {}, "Makes the field optional"},
      {"k8s:required",
       kField,
       {},
       "Makes the field required and not empty",
       require_non_empty_value},
      {"nullable", kField, {}, "Allows null", make_keyword_setter("nullable")},
      {make_validation_name("Schemaless"), kField, {}, "Ignores the field's Go type"},
      {make_validation_name("EmbeddedResource"),
       kField,
       {},
       "Sets x-kubernetes-embedded-resource",
       make_keyword_setter("x-kubernetes-embedded-resource")},
      {"kubebuilder:pruning:PreserveUnknownFields",
       kTypeOrField,
       {},
       "Sets x-kubernetes-preserve-unknown-fields",
       make_keyword_setter("x-kubernetes-preserve-unknown-fields")},
      {"kubebuilder:default", kField, any, "Sets the default", set_default},
      {"default",
       kField,
       {{"", Parameter::Type::Json}},
       "Sets the default, from JSON",
       make_value_setter("default"),
       {},
       kEarlyOrder},
      {"kubebuilder:example", kField, any, "Sets the example", make_value_setter("example")},
      {"kubebuilder:title", kTypeOrField, any, "Sets the title", set_title},
      {"kubebuilder:externalDocs",
       kTypeOrField,
       {{"url"}, {"description", Parameter::Type::String, true}},
       "Links to documentation",
       set_external_docs},
      {"listType", kTypeOrField, text, "Sets x-kubernetes-list-type", list_type, {}, kEarlyOrder},
      {"k8s:listType",
       kTypeOrField,
       text,
       "Sets x-kubernetes-list-type",
       list_type,
       {},
       kEarlyOrder},
      {"listMapKey", kTypeOrField, text, "Adds a key of an associative list", add_list_key},
      {"k8s:listMapKey", kTypeOrField, text, "Adds a key of an associative list", add_list_key},
      {"mapType", kTypeOrField, text, "Sets x-kubernetes-map-type", map_type},
      {"structType", kTypeOrField, text, "Sets x-kubernetes-map-type",
       make_enum_keyword_setter("x-kubernetes-map-type", "", {"atomic", "granular"})},
      {"k8s:enum",
       kTypeOrField,
       {},
       "Allows only the type's string constants",
       enumerate_constants},
      {"k8s:immutable",
       kField,
       {},
       "Forbids changing or removing the field",
       add_immutability_rule},
      {"k8s:maxItems",
       kField,
       {{"", Parameter::Type::Integer}},
       "Sets maxItems",
       make_keyword_setter("maxItems", "array")},
      {"k8s:maximum",
       kField,
       {{"", Parameter::Type::Number}},
       "Sets maximum",
       make_keyword_setter("maximum", "number")},
      {"k8s:minimum",
       kField,
       {{"", Parameter::Type::Number}},
       "Sets minimum",
       make_keyword_setter("minimum", "number")},
      {make_validation_name("AtMostOneOf"),
       kType,
       fields,
       "Allows at most one of the fields",
       make_field_count_rule(count_term, "+", "{} <= 1",
                             "at most one of the fields in [{}] may be set"),
       {},
       1},
      {make_validation_name("ExactlyOneOf"),
       kType,
       fields,
       "Requires exactly one of the fields",
       make_field_count_rule(count_term, "+", "{} == 1",
                             "exactly one of the fields in [{}] must be set"),
       {},
       2},
      {make_validation_name("AtLeastOneOf"),
       kType,
       fields,
       "Requires at least one of the fields",
       make_field_count_rule("has(self.{})", "||", "{}",
                             "at least one of the fields in [{}] must be set"),
       {},
       3},
  };
  for (MarkerHandler& handler : make_validation_handlers()) {
    handlers.push_back(make_items_handler(handler));
    handler.name = make_validation_name(handler.name);
    handlers.push_back(std::move(handler));
  }
  return handlers;
}

}  // namespace crdsmith::generators
