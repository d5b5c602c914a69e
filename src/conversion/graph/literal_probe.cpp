#include "conversion/graph/literal_probe.hpp"

#include <fmt/format.h>

#include <utility>

#include "conversion/steps/provenance.hpp"
#include "schema/walk.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/object/validator.hpp"
#include "value/difference.hpp"

namespace crdsmith::conversion {

LiteralProbe LiteralProbe::from_literal(Literal literal, const TypeNode& type_node) {
  Value object = literal.value;
  set_tag_recursively(object);
  for (auto steps = literal.field.path.get_steps(); !steps.empty();) {
    const auto* key = std::get_if<std::string>(&steps.back());
    steps = steps.first(steps.size() - 1);
    const TypeNode* container = type_node.find_descendant(steps);
    Value outer;
    if (key != nullptr || (container != nullptr && container->kind == TypeNode::Kind::Map)) {
      outer.ensure(key != nullptr ? *key : "key") = std::move(object);
    } else {
      outer.append(std::move(object));
    }
    object = std::move(outer);
  }
  return {std::move(literal), std::move(object)};
}

// Validates only scalars, because other conversion steps may add fields to the enclosing objects.
Result<> LiteralProbe::validate_literal(const schema::Schema& schema,
                                        const std::string& version) const {
  const validation::ValueValidator validator;
  std::vector<std::string> problems;
  const auto validate_value = [&](const schema::FieldPath& field_path, const Value& value,
                                  const schema::Schema* node) {
    if (!has_tag(value) || !contains_value(literal.value, value)) return true;
    const std::string field = field_path.to_path().to_string();
    if (node == nullptr) {
      problems.push_back("it has no field " + field);
    } else if (!value.is_map() && !value.is_list() && !value.is_null()) {
      Value copy = value;
      for (const validation::FieldError& error : validator.admit(copy, *node, field)) {
        if (!error.is_warning) problems.push_back(validation::format_first_line(error));
      }
    }
    return true;
  };
  schema::walk_value(object, &schema, {}, validate_value);
  if (problems.empty()) return {};
  return literal.field.make_error(
      fmt::format("{} would reject a value of this step: {}", version, problems.front()),
      "correct the value, or the schema");
}

}  // namespace crdsmith::conversion
