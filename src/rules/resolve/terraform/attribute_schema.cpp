#include "rules/resolve/terraform/attribute_schema.hpp"

#include "base/option_name.hpp"

namespace crdsmith::terraform {
namespace {

void add_flags(AttributeSchema& attribute_schema, const Value& required, const Value& optional,
               const Value& computed, const Value& sensitive) {
  attribute_schema.is_required = attribute_schema.is_required || required.is_true();
  attribute_schema.is_computed_only = computed.is_true() && !optional.is_true();
  attribute_schema.is_sensitive = attribute_schema.is_sensitive || sensitive.is_true();
}

void apply_nesting_mode(AttributeSchema& attribute_schema, std::string_view nesting) {
  attribute_schema.is_set = attribute_schema.is_set || nesting == "set";
  attribute_schema.is_map = attribute_schema.is_map || nesting == "map";
}

// Merges a Terraform type such as ["set", ["object", {"name": "string"}]].
void add_type(AttributeSchema& attribute_schema, const Value& type) {
  if (type.items().size() < 2) return;
  const Value& inner = type.items()[1];
  apply_nesting_mode(attribute_schema, type.items()[0].text());
  for (const auto& [name, field] : inner.members()) add_type(attribute_schema.fields[name], field);
  add_type(attribute_schema, inner);
}

void add_block(AttributeSchema& attribute_schema, const Value& block) {
  for (const auto& [name, attribute] : block["attributes"].members()) {
    AttributeSchema& field = attribute_schema.fields[name];
    add_flags(field, attribute["required"], attribute["optional"], attribute["computed"],
              attribute["sensitive"]);
    add_type(field, attribute["type"]);
    apply_nesting_mode(field, attribute["nested_type"]["nesting_mode"].text());
    add_block(field, attribute["nested_type"]);
  }
  for (const auto& [name, nested] : block["block_types"].members()) {
    apply_nesting_mode(attribute_schema.fields[name], nested["nesting_mode"].text());
    add_block(attribute_schema.fields[name], nested["block"]);
  }
}

// Merges a dump of the SDK's schema.Resource, in which a type is a number or its name.
void add_sdk_resource(AttributeSchema& attribute_schema, const Value& resource) {
  constexpr int kMap = 6;
  constexpr int kSet = 7;
  for (const auto& [name, schema] : resource["Schema"].members()) {
    AttributeSchema& field = attribute_schema.fields[name];
    add_flags(field, schema["Required"], schema["Optional"], schema["Computed"],
              schema["Sensitive"]);
    const Value& type = schema["Type"];
    if (type.integer() == kMap || type.text() == "TypeMap") field.is_map = true;
    if (type.integer() == kSet || type.text() == "TypeSet") field.is_set = true;
    field.conflicting_paths.append_range(schema["ConflictsWith"].texts());
    field.conflicting_paths.append_range(schema["ExactlyOneOf"].texts());
    add_sdk_resource(field, schema["Elem"]);
  }
}

}  // namespace

Result<AttributeSchema> read_resource_schema(std::span<const Document> schemas,
                                             const std::string& type) {
  AttributeSchema attribute_schema;
  for (const Document& document : schemas) {
    if (!document.root["provider_schemas"].is_map() && !document.root["ResourcesMap"].is_map()) {
      return make_bad_input_error(document.get_location() + ": this is not a Terraform schema",
                                  "it needs provider_schemas or ResourcesMap");
    }
    for (const Member& provider : document.root["provider_schemas"].members()) {
      add_block(attribute_schema, provider.value["resource_schemas"][type]["block"]);
    }
    add_sdk_resource(attribute_schema, document.root["ResourcesMap"][type]);
  }
  if (!attribute_schema.fields.empty()) return attribute_schema;
  return make_bad_input_error("no " + format_option("terraform_schema") + " describes " + type,
                              "save the output of: terraform providers schema -json");
}

}  // namespace crdsmith::terraform
