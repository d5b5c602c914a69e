#include <fmt/format.h>

#include <algorithm>

#include "schema/resource.hpp"
#include "validation/cost/cost_check.hpp"
#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {
namespace {

using namespace std::string_view_literals;

constexpr std::array kTypes = {"array"sv,  "boolean"sv, "integer"sv,
                               "number"sv, "object"sv,  "string"sv};

// The keywords that the root may have if the status subresource is enabled.
constexpr std::array kRootKeywordsWithStatus = {"description"sv,
                                                "type"sv,
                                                "format"sv,
                                                "title"sv,
                                                "maximum"sv,
                                                "exclusiveMaximum"sv,
                                                "minimum"sv,
                                                "exclusiveMinimum"sv,
                                                "maxLength"sv,
                                                "minLength"sv,
                                                "pattern"sv,
                                                "maxItems"sv,
                                                "minItems"sv,
                                                "uniqueItems"sv,
                                                "multipleOf"sv,
                                                "required"sv,
                                                "items"sv,
                                                "properties"sv,
                                                "externalDocs"sv,
                                                "example"sv,
                                                "x-kubernetes-preserve-unknown-fields"sv,
                                                "x-kubernetes-validations"sv};
constexpr std::string_view kRootKeywordsDetail =
    "only [Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum "
    "MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items "
    "Properties ExternalDocs Example XPreserveUnknownFields XValidations] fields are allowed at "
    "the root of the schema if the status subresource is enabled";

void check_root_keywords_with_status(const FieldContext& root) {
  const bool fails_before_type =
      root.has_member("id") || root.has_member("$schema") || root.has_member("$ref");
  if (!fails_before_type && root.has_member("type") && root.get_text("type") != "object") {
    root.add_invalid_error(
        "type",
        "only \"object\" is allowed as the type at the root of the schema if the status "
        "subresource is enabled");
    return;
  }
  // The API server quotes the whole schema; this quotes only the disallowed keywords.
  std::vector<std::string> disallowed_keywords;
  for (const Member& keyword : root.get_value().members()) {
    if (!std::ranges::contains(kRootKeywordsWithStatus, keyword.key))
      disallowed_keywords.push_back(keyword.key);
  }
  if (!disallowed_keywords.empty())
    root.add_invalid_error_with_value("", Value::list_of(disallowed_keywords), kRootKeywordsDetail);
}

// The state that a schema node inherits from its ancestors.
struct SchemaContext {
  // Null where the API server ignores CEL validation rules.
  const CompiledSchema* compiled = nullptr;
  bool is_root = false;
  bool compiles_rules = false;
  bool is_under_rules = false;
  // True below an x-kubernetes-int-or-string node, where the API server panics.
  bool is_untyped = false;
  bool is_in_resource_field = false;
  std::string_view no_default_reason;
  std::string_view uncorrelatable;
};

bool makes_children_untyped(const FieldContext& node, const SchemaContext& context) {
  return context.is_under_rules && node.has_member("x-kubernetes-int-or-string");
}

void check_supported_keywords(const FieldContext& node, const SchemaContext& context) {
  for (const auto& [keyword, value] : node.get_value().members()) {
    const std::string_view key = keyword;
    if (key == "type" && !std::ranges::contains(kTypes, value.text())) {
      node.check_enum(key, std::vector<std::string>(kTypes.begin(), kTypes.end()));
      if (value.text() == "null")
        node.add_forbidden_error(key, "type cannot be set to null, use nullable as an alternative");
    } else if (key == "default" && !context.no_default_reason.empty()) {
      node.add_forbidden_error(key, fmt::format("must not be set {}", context.no_default_reason));
    } else if (key == "id" || key == "$ref" || key == "additionalItems" || key == "dependencies" ||
               ((key == "patternProperties" || key == "definitions") &&
                node.has_nonempty_member(key))) {
      node.add_forbidden_error(key, keyword + " is not supported");
    } else if (key == "items" && !value.items().empty()) {
      node.add_forbidden_error(key, "items must be a schema object and not an array");
    } else if (key == "uniqueItems") {
      node.add_forbidden_error(
          key, "uniqueItems cannot be set to true since the runtime complexity becomes quadratic");
    } else if (key == "additionalProperties" && !value.is_true() &&
               node.has_nonempty_member("properties")) {
      node.add_forbidden_error(key, "additionalProperties and properties are mutual exclusive");
    } else if (key == "x-kubernetes-embedded-resource" && context.is_in_resource_field) {
      node.add_forbidden_error(key, "must not be used inside of resource meta");
    } else if (key == "x-kubernetes-preserve-unknown-fields" && !value.is_true()) {
      node.add_invalid_error(key, "must be true or undefined");
    }
  }
}

class KeywordChecker {
 public:
  void check_schema_node(const FieldContext& node, const SchemaContext& context) {
    const std::size_t previous_count = node.get_errors().size() - rule_error_count_;
    check_supported_keywords(node, context);
    SchemaContext child_context = context;
    child_context.is_root = false;
    child_context.is_under_rules |= node.has_nonempty_member("x-kubernetes-validations");
    check_members(node, child_context, context.is_root);
    check_items(node, child_context);
    check_junctors(node, child_context);
    check_list_and_map_types(node);
    if (!node.has_nonempty_member("x-kubernetes-validations")) return;
    check_validation_rule_fields(node, context.compiled);
    // The API server compiles CEL validation rules only if this subtree has no errors except those
    // of other CEL validation rules.
    const std::size_t count = node.get_errors().size();
    if (!context.compiles_rules || count - rule_error_count_ > previous_count) return;
    if (context.is_untyped) {
      node.add_forbidden_error("x-kubernetes-validations",
                               "must not be used below x-kubernetes-int-or-string");
    } else {
      compile_rules(node, *context.compiled, context.uncorrelatable);
      rule_nodes_.insert(context.compiled);
    }
    rule_error_count_ += node.get_errors().size() - count;
  }

  // Returns the nodes whose CEL validation rules were compiled.
  const std::set<const CompiledSchema*>& get_rule_nodes() const { return rule_nodes_; }

 private:
  void check_members(const FieldContext& node, const SchemaContext& context, bool is_root) {
    const CompiledSchema* compiled = context.compiled;
    if (node["additionalProperties"].is_map()) {
      SchemaContext values = context;
      values.is_untyped |= makes_children_untyped(node, context);
      if (compiled != nullptr) values.compiled = compiled->additional_properties;
      if (context.is_in_resource_field)
        values.no_default_reason = "inside additionalProperties applying to object metadata";
      check_schema_node(node.get_child("additionalProperties"), values);
    }
    const bool is_resource = is_root || node.has_member("x-kubernetes-embedded-resource");
    const std::string& map_type = node.get_text("x-kubernetes-map-type");
    const bool has_unknown_map_type =
        node.has_member("x-kubernetes-map-type") && map_type != "atomic" && map_type != "granular";
    const std::string node_field = has_unknown_map_type ? node.get_field_path() : "";
    for (const Member& property : node["properties"].members()) {
      SchemaContext field = context;
      if (compiled != nullptr) field.compiled = &get_property_schema(*compiled, property.key);
      if (field.uncorrelatable.empty()) field.uncorrelatable = node_field;
      std::string top_level;
      if (is_resource && schema::is_resource_field(property.key)) {
        field.is_in_resource_field = true;
        if (is_root) field.no_default_reason = top_level = "in top-level " + property.key;
      }
      check_schema_node(node.get_property(property.key), field);
    }
  }

  void check_items(const FieldContext& node, SchemaContext context) {
    if (!node.has_member("items")) return;
    const std::string node_field = node.get_field_path();
    context.is_untyped |= makes_children_untyped(node, context);
    if (context.uncorrelatable.empty() && node.get_text("x-kubernetes-list-type") != "map")
      context.uncorrelatable = node_field;
    if (context.compiled != nullptr) context.compiled = context.compiled->items;
    if (node["items"].is_map()) check_schema_node(node.get_child("items"), context);
    for (const FieldContext& item : node.get_items("items")) check_schema_node(item, context);
  }

  void check_junctors(const FieldContext& node, SchemaContext context) {
    context.compiled = nullptr;
    context.compiles_rules = false;
    if (node.has_member("not")) check_schema_node(node.get_child("not"), context);
    for (const std::string_view junctor : kJunctors) {
      for (const FieldContext& subschema : node.get_items(junctor))
        check_schema_node(subschema, context);
    }
    for (const std::string_view key : {"definitions", "dependencies"}) {
      for (const auto& [name, subschema] : node[key].members()) {
        if (subschema.is_map()) check_schema_node(node.get_map_entry(key, name), context);
      }
    }
  }

  std::size_t rule_error_count_ = 0;
  std::set<const CompiledSchema*> rule_nodes_;
};

}  // namespace

void check_schema(const FieldContext& root, bool has_status) {
  const FieldErrorList& errors = root.get_errors();
  const std::size_t initial_count = errors.size();
  if (has_status) check_root_keywords_with_status(root);
  if (root.has_member("nullable"))
    root.add_forbidden_error("nullable", "nullable cannot be true at the root");

  const schema::Schema schema = schema::Schema::compile_root(root.get_value());
  CompiledSchemaCache cache(
      {root.get_kubernetes_version(), cel::Environment::Mode::NewExpressions});
  const CompiledSchema& compiled = cache.get_compiled_schema(schema);
  const std::string conversion_error = find_structural_conversion_error(root);
  const std::size_t count_before_structure = errors.size();
  const auto is_structural = [&] {
    return conversion_error.empty() && errors.size() == count_before_structure;
  };
  if (is_structural()) check_structure(root, compiled);
  if (is_structural()) check_defaults(root, compiled);
  KeywordChecker checker;
  checker.check_schema_node(
      root, {.compiled = &compiled, .is_root = true, .compiles_rules = is_structural()});
  cost::check_schema_cost(root, compiled, checker.get_rule_nodes());
  if (!conversion_error.empty() && errors.size() == initial_count)
    root.add_invalid_error_with_value("", "", conversion_error);
}

}  // namespace crdsmith::validation::crd
