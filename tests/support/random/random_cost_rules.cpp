#include "support/random/random_cost_rules.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <vector>

#include "support/random/cost_grammar.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

template <class Choice>
const Choice& pick_cost_choice(Random& random, const std::vector<Choice>& choices) {
  return choices[random.pick_random_index(choices.size())];
}

// Returns the schema for `type`, a type code of cost_grammar.hpp, or the schema of dyn if `type`
// has no schema.
const Value& get_grammar_schema(char type) {
  static const Value kSchemas = from_yaml(R"(
    b: {type: boolean}
    i: {type: integer}
    d: {type: number}
    s: {type: string}
    'y': {type: string, format: byte}
    e: {type: string, format: duration}
    t: {type: string, format: date-time}
    z: {x-kubernetes-int-or-string: true}
    S: {type: array, items: {type: string}}
    I: {type: array, items: {type: integer}}
    'N': {type: array, items: {type: array, items: {type: string}}}
    M: {type: object, additionalProperties: {type: string}})");
  const Value* schema = kSchemas.find(std::string(1, type));
  return schema != nullptr ? *schema : kSchemas["z"];
}

// Returns the type code of `schema`: 'R' for a list or map without a specific type code, and 'X'
// for an object.
char get_grammar_type(const Value& schema) {
  const std::string& type = schema["type"].text();
  if (type == "array") {
    const std::size_t index = std::string_view("siS").find(get_grammar_type(schema["items"]));
    return index < 3 ? "SIN"[index] : 'R';
  }
  if (const Value& values = schema["additionalProperties"]; values.is_map())
    return get_grammar_type(values) == 's' ? 'M' : 'R';
  static const std::map<std::string, char> kTypes = {
      {"boolean", 'b'},     {"integer", 'i'},
      {"number", 'd'},      {"string", 's'},
      {"string byte", 'y'}, {"string duration", 'e'},
      {"string date", 't'}, {"string date-time", 't'},
      {"object", 'X'},      {"", 'z'}};
  const auto found = kTypes.find(type + " " + schema["format"].text());
  return (found != kTypes.end() ? found : kTypes.find(type))->second;
}

Value make_sized_node(Random& random, int depth);

Value make_sized_object(Random& random, int depth) {
  Value node = Value::map({{"type", "object"}});
  for (std::size_t count = 2 + random.pick_random_index(4); count > 0; --count) {
    const std::string key = random.pick_text({"a", "b", "c", "name", "items", "x-y", "namespace"});
    node.ensure("properties").ensure(key) = make_sized_node(random, depth - 1);
  }
  for (const Value properties = node["properties"]; const Member& property : properties.members()) {
    if (random.draw_boolean_with_odds(3)) node.ensure("required").append(property.key);
  }
  if (random.draw_boolean_with_odds(12)) node.ensure("additionalProperties") = true;
  return node;
}

// Makes `node` a resource schema that declares a random subset of the implicit fields apiVersion,
// kind and metadata.
void add_resource_fields(Random& random, Value& node) {
  node.erase("additionalProperties");
  Value text = get_grammar_schema('s');
  if (random.draw_boolean_with_odds(2)) {
    for (const char* key : {"apiVersion", "kind"}) node.ensure("properties").ensure(key) = text;
  }
  if (random.draw_boolean_with_odds(4)) node.ensure("required").append("kind");
  if (random.draw_boolean_with_odds(3)) return;
  Value& metadata = node.ensure("properties").ensure("metadata");
  metadata = Value::map({{"type", "object"}, {"properties", Value::map({{"name", text}})}});
  if (random.draw_boolean_with_odds(2))
    text.ensure("maxLength") = 63 + 300 * random.pick_random_index(2);
  metadata.ensure("properties").ensure(random.pick_text({"name", "generateName"})) = text;
}

void add_random_bound(Random& random, Value& node) {
  if (random.draw_boolean_with_odds(4)) return;
  const std::string& type = node["type"].text();
  const char* keyword = type == "array"    ? "maxItems"
                        : type == "object" ? "maxProperties"
                                           : "maxLength";
  const std::size_t limit = pick_cost_choice<std::size_t>(random, {4, 30, 30, 300, 5000});
  node.ensure(keyword) = random.pick_random_index(limit);
}

Value make_sized_node(Random& random, int depth) {
  Value node;
  switch (depth > 0 ? random.pick_random_index(9) : 8) {
    case 0:
    case 1:
      node = make_sized_object(random, depth);
      if (random.draw_boolean_with_odds(10)) {
        node.ensure("x-kubernetes-embedded-resource") = true;
        add_resource_fields(random, node);
      }
      break;
    case 2:
      node = Value::map({{"type", "array"}, {"items", make_sized_object(random, depth)}});
      break;
    case 3:
      node = Value::map({{"type", "array"}, {"items", make_sized_node(random, depth - 1)}});
      break;
    case 4:
      node = Value::map(
          {{"type", "object"}, {"additionalProperties", make_sized_node(random, depth - 1)}});
      break;
    default:
      constexpr std::string_view kTypes = "bidsssssyetzSSINM";
      node = get_grammar_schema(kTypes[random.pick_random_index(kTypes.size())]);
      for (Value* element = &node; element != nullptr;) {
        element =
            element->find(element->find("items") != nullptr ? "items" : "additionalProperties");
        if (element != nullptr && get_grammar_type(*element) != 'i')
          add_random_bound(random, *element);
      }
  }
  const char type = get_grammar_type(node);
  if (type == 't' && random.draw_boolean_with_odds(2)) node.ensure("format") = "date";
  if (type == 's' && random.draw_boolean_with_odds(6))
    node.ensure("enum") = from_yaml("{a: [x, a longer value]}")["a"];
  if (type == 'i' && random.draw_boolean_with_odds(3)) node.ensure("default") = 1;
  if (!std::string_view("bid").contains(type) &&
      node.find("x-kubernetes-embedded-resource") == nullptr)
    add_random_bound(random, node);
  return node;
}

class CostExpressionGenerator {
 public:
  CostExpressionGenerator(Random& random, const Value& self, bool is_resource) : random_(random) {
    add_references(random.draw_boolean_with_odds(10) ? "oldSelf" : "self", self, 5);
    if (!is_resource && self.find("x-kubernetes-embedded-resource") == nullptr) return;
    for (const char* text : {"self.kind", "self.metadata.name", "self.metadata.generateName"})
      references_.push_back({text, &get_grammar_schema('s'), 's'});
  }

  std::string generate_expression(char type, int depth) {
    if (type == 'R' && depth > 0 && random_.draw_boolean_with_odds(3))
      type = pick_cost_choice<char>(random_, {'S', 'I', 'N', 'M', 'z'});
    const bool is_leaf = depth <= 0 || type == 'R' || type == 'X' ||
                         (type != 'b' && random_.draw_boolean_with_odds(2));
    if (const Reference* reference = is_leaf ? pick_reference(type) : nullptr) {
      last_schema_ = reference->schema;
      return type == 'o' || type == 'p' || type == 'O' ? make_optional(reference->text)
                                                       : reference->text;
    }
    if (type == 'R' || type == 'X') type = 'S';
    const CostProductions& productions = get_cost_productions(type);
    std::string text = expand_production(
        pick_cost_choice(random_, depth <= 0 ? productions.literals : productions.compounds),
        depth - 1);
    last_schema_ = &get_grammar_schema(get_value_type(type));

    return text;
  }

 private:
  struct Reference {
    std::string text;
    const Value* schema;
    char type;
  };

  static char get_value_type(char type) {
    return type == 'o' ? 's' : type == 'p' ? 'i' : type == 'O' ? 'S' : type;
  }

  static std::string make_optional(std::string text) {
    const std::size_t separator = text.find_last_of(".[");
    return separator == text.npos ? "optional.of(" + text + ")" : text.insert(separator + 1, "?");
  }

  void add_references(const std::string& text, const Value& schema, int depth) {
    references_.push_back({text, &schema, get_grammar_type(schema)});
    if (depth == 0) return;
    for (const auto& [key, property] : schema["properties"].members()) {
      if (key == "metadata") continue;
      const bool is_escaped = key == "namespace" && !random_.draw_boolean_with_odds(5);
      add_references(text + "." +
                         (key == "x-y" ? "x__dash__y"
                          : is_escaped ? "__namespace__"
                                       : key),
                     property, depth - 1);
    }
    if (schema["items"].is_map()) add_references(text + "[0]", schema["items"], depth - 1);
    if (schema["additionalProperties"].is_map())
      add_references(text + random_.pick_text({"['k']", "['k']", ".k"}),
                     schema["additionalProperties"], depth - 1);
  }

  // Prefers the innermost variables. Returns nullptr if a literal is to be used.
  const Reference* pick_reference(char type) {
    std::vector<const Reference*> matches;
    for (const Reference& reference : references_) {
      if (type == 'X' || reference.type == get_value_type(type) ||
          (type == 'R' && std::string_view("SINM").contains(reference.type)))
        matches.push_back(&reference);
    }
    if (matches.empty() || random_.draw_boolean_with_odds(8)) return nullptr;
    const std::size_t count = random_.draw_boolean_with_odds(3)
                                  ? matches.size()
                                  : std::min<std::size_t>(4, matches.size());
    return matches[matches.size() - 1 - random_.pick_random_index(count)];
  }

  std::string declare_variable(const Value& schema) {
    const std::string name = fmt::format("v{}", ++variable_count_);
    add_references(name, schema.is_map() ? schema : get_grammar_schema('z'), 3);
    return name;
  }

  std::string declare_variables(bool has_two, bool is_optional) {
    const Value& range = *last_schema_;
    if (is_optional) return declare_variable(range);
    const bool is_list = range["items"].is_map();
    const Value& element = range[is_list ? "items" : "additionalProperties"];
    if (is_list && !has_two) return declare_variable(element);
    const std::string key = declare_variable(get_grammar_schema(is_list            ? 'i'
                                                                : element.is_map() ? 's'
                                                                                   : 'z'));
    return has_two ? key + ", " + declare_variable(element) : key;
  }

  std::string expand_production(std::string_view production, int depth) {
    const std::size_t reference_count = references_.size();
    std::string text;
    for (std::size_t index = 0; index < production.size(); ++index) {
      if (production[index] != '$') {
        text += production[index];
      } else if (const char type = production[++index]; type == '1' || type == '2') {
        text += declare_variables(type == '2',
                                  text.ends_with("optMap(") || text.ends_with("optFlatMap("));
      } else {
        text += generate_expression(type, depth);
      }
    }
    references_.resize(reference_count);
    return text;
  }

  Random& random_;
  std::vector<Reference> references_;
  const Value* last_schema_ = nullptr;  // The schema of the expression that was generated last.

  int variable_count_ = 0;
};

void collect_schema_nodes(Value& node, std::vector<Value*>& nodes) {
  // A node that has children is appended several times, which increases its probability of
  // receiving a CEL validation rule.
  nodes.push_back(&node);
  std::vector<Value*> children = {node.find("items"), node.find("additionalProperties")};
  for (const Member& property : node["properties"].members())
    children.push_back(node.find("properties")->find(property.key));
  for (Value* child : children) {
    if (child == nullptr || !child->is_map()) continue;
    nodes.insert(nodes.end(), 2, &node);
    // In `metadata`, only `name` and `generateName` may be constrained.
    collect_schema_nodes(child == node["properties"].find("metadata")
                             ? child->ensure("properties").ensure("name")
                             : *child,
                         nodes);
  }
}

int pick_expression_depth(Random& random) {
  return 2 + static_cast<int>(random.pick_random_index(3));
}

}  // namespace

Value make_random_sized_schema(Random& random) { return make_sized_object(random, 3); }

std::string make_random_cost_rule(Random& random, const Value& self) {
  return CostExpressionGenerator(random, self, false)
      .generate_expression('b', pick_expression_depth(random));
}

Value make_random_schema_with_rules(Random& random, std::size_t rule_count) {
  Value root = make_sized_object(random, 4);
  add_resource_fields(random, root);

  std::vector<Value*> nodes;
  collect_schema_nodes(root, nodes);
  // Adding a member moves its siblings, so the rules are added in a second step, children first.
  std::map<Value*, Value> rules_by_node;
  for (std::size_t index = 0; index < rule_count; ++index) {
    Value* node = random.draw_boolean_with_odds(4) ? &root : pick_cost_choice(random, nodes);
    CostExpressionGenerator generator(random, *node, node == &root);
    Value rule =
        Value::map({{"rule", generator.generate_expression('b', pick_expression_depth(random))}});
    if (random.draw_boolean_with_odds(4))
      rule.ensure("messageExpression") = generator.generate_expression('s', 3);
    rules_by_node[node].append(std::move(rule));
  }
  std::vector<Value*> preorder;
  for (Value* node : nodes) {
    if (rules_by_node.contains(node) && !std::ranges::contains(preorder, node))
      preorder.push_back(node);
  }
  for (Value* node : std::views::reverse(preorder))
    node->ensure("x-kubernetes-validations") = rules_by_node.at(node);
  return root;
}

}  // namespace crdsmith::testing
