#pragma once

#include "conversion/steps/literals.hpp"
#include "schema/schema.hpp"

namespace crdsmith::conversion {

// An object that contains only one literal of a conversion step. The later steps move the literal
// to its final path.
struct LiteralProbe {
  // `type_node` is the type tree after the step that writes `literal`.
  static LiteralProbe from_literal(Literal literal, const TypeNode& type_node);

  // Returns an error if `schema` rejects the parts of the literal that are in `object`.
  Result<> validate_literal(const schema::Schema& schema, const std::string& version) const;

  Literal literal;
  Value object;
};

}  // namespace crdsmith::conversion
