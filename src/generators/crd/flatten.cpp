#include "generators/crd/flatten.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "generators/crd/description.hpp"
#include "value/value_size.hpp"

namespace crdsmith::generators {
namespace {

using namespace std::string_view_literals;

// The in-memory size limit, which is several times the largest schema that etcd can store.
constexpr std::size_t kMaxSchemaBytes = std::size_t{64} << 20U;

// These keywords are copied from the field, or else from its type, and never from an embedded type.
constexpr std::array kDocumentationKeywords = {"description"sv, "example"sv, "externalDocs"sv,
                                               "title"sv};
constexpr std::array kOverridingKeywords = {"x-kubernetes-list-map-keys"sv,
                                            "x-kubernetes-list-type"sv, "x-kubernetes-map-type"sv,
                                            "x-kubernetes-preserve-unknown-fields"sv};
// controller-gen moves these keywords to allOf even if both values are equal.
constexpr std::array kAlwaysConflictingKeywords = {"anyOf"sv,     "items"sv,   "maxItems"sv,
                                                   "maxLength"sv, "maximum"sv, "minItems"sv,
                                                   "minLength"sv, "minimum"sv, "multipleOf"sv};

// The nodes that describe one value. There are several nodes if embedded structs share a field.
using SourceNodes = std::vector<const SchemaNode*>;

struct MergedSchema {
  Value keywords = Value::map();
  std::map<std::string_view, SourceNodes> properties;
  SourceNodes values;
};

class Flattener {
 public:
  explicit Flattener(std::optional<std::size_t> max_description_bytes)
      : max_description_bytes_(max_description_bytes) {}

  FlattenResult flatten_root(const SchemaNode& root) && {
    Value schema = flatten_schema({&root});
    if (!limit_error_.empty()) return {Value::map(), {{root.location, limit_error_}}};
    // The API server allows no other keywords for the root object's metadata.
    if (Value* properties = schema.find("properties");
        properties != nullptr && properties->find("metadata") != nullptr) {
      properties->ensure("metadata") = Value::map({{"type", "object"}});
    }
    return {std::move(schema), std::move(errors_)};
  }

 private:
  // Calls `action` with the depth incremented, unless a limit is exceeded. Nodes are shared, so a
  // few nodes can expand to a schema of any depth and size.
  template <class Action>
  void run_nested_action(const Action& action) {
    if (depth_ == golang::kMaxTypeDepth) limit_error_ = format_depth_error();
    if (byte_count_ > kMaxSchemaBytes)
      limit_error_ = fmt::format("the schema expands to more than {} MiB", kMaxSchemaBytes >> 20U);
    if (!limit_error_.empty()) return;
    ++depth_;
    action();
    --depth_;
  }

  Value flatten_schema(const SourceNodes& sources) {
    Value schema;
    run_nested_action([&] { schema = merge_nodes(sources); });
    return schema;
  }

  Value merge_nodes(const SourceNodes& sources) {
    const SchemaNode& first = *sources.front();
    MergedSchema merged;
    if (first.named == nullptr) add_direct_members(merged, first);
    for (const SchemaNode* other : std::span(sources).subspan(1)) add_all_members(merged, *other);
    if (first.named != nullptr) add_all_members(merged, first);
    for (const SchemaNode& embedded : first.embedded) add_all_members(merged, embedded);

    Value& schema = merged.keywords;
    if (!first.inferred_enum.is_null() && schema["enum"].is_null())
      schema.ensure("enum") = first.inferred_enum;
    add_documentation(schema, first);
    if (!merged.values.empty())
      schema.ensure("additionalProperties") = flatten_schema(merged.values);
    for (const auto& [name, property] : merged.properties) {
      schema.ensure("properties").ensure(name) = flatten_schema(property);
    }
    return std::move(schema);
  }

  void add_documentation(Value& schema, const SchemaNode& node) const {
    for (const std::string_view key : kDocumentationKeywords) {
      const Value& value = node.get_keyword(key);
      if (key == "description" && max_description_bytes_) {
        std::string text = truncate_description(value.text(), *max_description_bytes_);
        if (!text.empty()) schema.ensure(key) = std::move(text);
      } else if (!value.is_null()) {
        schema.ensure(key) = value;
      }
    }
  }

  void add_all_members(MergedSchema& merged, const SchemaNode& node) {
    if (node.named != nullptr) run_nested_action([&] { add_all_members(merged, *node.named); });
    for (const SchemaNode& embedded : node.embedded)
      run_nested_action([&] { add_all_members(merged, embedded); });
    add_direct_members(merged, node);
  }

  void add_direct_members(MergedSchema& merged, const SchemaNode& node) {
    byte_count_ +=
        compute_value_size(node.keywords).bytes + (node.properties.size() * sizeof(Member));
    std::array<Value, 2> conflicts;
    for (const auto& [key, value] : node.keywords.members()) {
      if (!std::ranges::contains(kDocumentationKeywords, key))
        add_keyword(merged.keywords, key, value, node, conflicts);
    }
    if (node.items)
      add_keyword(merged.keywords, "items", flatten_schema({node.items.get()}), node, conflicts);
    if (!conflicts[0].is_null()) {
      for (Value& conflict : conflicts) merged.keywords.ensure("allOf").append(std::move(conflict));
    }
    if (node.values) merged.values.push_back(node.values.get());
    for (const auto& [name, property] : node.properties)
      merged.properties[name].push_back(&property);
  }

  void add_keyword(Value& schema, std::string_view key, Value value, const SchemaNode& source,
                   std::array<Value, 2>& conflicts) {
    Value* existing = schema.find(key);
    if (existing == nullptr || std::ranges::contains(kOverridingKeywords, key)) {
      schema.ensure(key) = std::move(value);
    } else if (key == "required") {
      std::set<std::string> names(std::from_range, existing->texts());
      names.insert_range(value.texts());
      *existing = Value::list_of(std::vector<std::string>(std::from_range, names));
    } else if (key == "x-kubernetes-validations") {
      for (Value& existing_rule : existing->items()) value.append(std::move(existing_rule));
      *existing = std::move(value);
    } else if (key == "enum" ||
               (*existing == value && !std::ranges::contains(kAlwaysConflictingKeywords, key))) {
      return;
    } else if (key == "type") {
      errors_.emplace_back(source.location,
                           fmt::format("the schema has the conflicting types {} and {}",
                                       existing->text(), value.text()));
    } else {
      conflicts[0].ensure(key) = std::move(*existing);
      conflicts[1].ensure(key) = std::move(value);
      schema.erase(key);
    }
  }

  std::optional<std::size_t> max_description_bytes_;
  std::size_t depth_ = 0;
  std::size_t byte_count_ = 0;
  std::string limit_error_;
  std::vector<std::pair<golang::SourceLocation, std::string>> errors_;
};

}  // namespace

FlattenResult flatten_schema(const SchemaNode& root,
                             std::optional<std::size_t> max_description_bytes) {
  return Flattener(max_description_bytes).flatten_root(root);
}

}  // namespace crdsmith::generators
