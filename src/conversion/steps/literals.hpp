#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conversion/steps/step.hpp"

// Validation of the values that conversion steps write.
namespace crdsmith::conversion {

// A value in the rules file, and the path at which its conversion step writes it.
struct Literal {
  FieldRef field;
  Value value;
};

// The interface of a conversion step that writes literals.
class LiteralWriter {
 public:
  LiteralWriter() = default;
  LiteralWriter(const LiteralWriter&) = delete;
  LiteralWriter& operator=(const LiteralWriter&) = delete;
  virtual ~LiteralWriter() = default;

  virtual std::vector<Literal> get_literals(Direction direction) const = 0;
};

// Returns a message for the first part of `value` whose type `type_node` does not allow, or
// `std::nullopt`.
std::optional<std::string> find_literal_type_mismatch(const Value& value,
                                                      const TypeNode& type_node);

}  // namespace crdsmith::conversion
