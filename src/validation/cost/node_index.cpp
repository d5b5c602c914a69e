#include "validation/cost/node_index.hpp"

#include <algorithm>

#include "value/path.hpp"

namespace crdsmith::validation::cost {
namespace {

using schema::Schema;
using ValueList = std::vector<const Value*>;

std::uint64_t find_min_bound(const Schema& node, const ValueList& required_values) {
  std::int64_t bound =
      std::max({std::int64_t{1}, node.length.min.value_or(0), node.item_count.min.value_or(0),
                node.member_count.min.value_or(0), std::ssize(node.required)});
  for (const Value* value : required_values) {
    bound = std::max({bound, std::ssize(value->text()), std::ssize(value->items()),
                      std::ssize(value->members())});
  }
  return static_cast<std::uint64_t>(bound);
}

struct NodeIndexer {
  // `required_values` are the parts of the defaults and enums above `node` that it must accept.
  void add_node(const crd::FieldContext& context, const Schema& node, ValueList required_values) {
    required_values.push_back(&node.default_value);
    for (const Value& choice : node.enum_values.items()) required_values.push_back(&choice);
    std::erase_if(required_values, [](const Value* value) { return value->is_null(); });
    const bool is_sized_by_enum = node.type == Schema::Type::String && node.format != "byte" &&
                                  !node.enum_values.items().empty() && !node.length.max;
    nodes.emplace(&node, IndexedNode{context, path.to_string(),
                                     is_sized_by_enum ? "" : sizes.get_bound_keyword(node),
                                     find_min_bound(node, required_values)});

    for (const auto& [key, property] : node.properties) {
      ValueList members = required_values;
      for (const Value*& value : members) value = &(*value)[key];
      const Path::Scope scope = path.enter_step(key);
      add_node(context.get_property(key), property, std::move(members));
    }
    if (!node.items && !node.has_value_schema) return;
    ValueList elements;
    for (const Value* value : required_values) {
      for (const Value& item : value->items()) elements.push_back(&item);
      for (const Member& member : value->members()) elements.push_back(&member.value);
    }
    const Path::Scope scope = path.enter_step(Path::Wildcard());
    if (node.items) add_node(context.get_child("items"), *node.items, elements);
    if (node.has_value_schema)
      add_node(context.get_child("additionalProperties"), *node.additional_properties, elements);
  }

  const cel::cost::SchemaSizes& sizes;
  std::map<const Schema*, IndexedNode>& nodes;
  Path path;
};

}  // namespace

NodeIndex::NodeIndex(const crd::FieldContext& root, const Schema& schema,
                     const cel::cost::SchemaSizes& sizes) {
  NodeIndexer{sizes, nodes_}.add_node(root, schema, {});
}

crd::FieldContext NodeIndex::get_validation_rule_context(const ExpressionCost& expression) const {
  return get_node(*expression.node)
      .context.get_items("x-kubernetes-validations")
      .at(expression.rule_index);
}

std::vector<const Schema*> NodeIndex::get_boundable_nodes(const ExpressionCost& expression) const {
  std::vector<const Schema*> nodes = expression.get_dependencies();
  std::erase_if(nodes, [&](const Schema* node) {
    const auto indexed = nodes_.find(node);
    return indexed == nodes_.end() || indexed->second.bound_keyword.empty();
  });
  return nodes;
}

}  // namespace crdsmith::validation::cost
