#pragma once

#include <map>
#include <string>

#include "compat/diff/obligations.hpp"

namespace crdsmith::compat {

// Suggests field rules for the obligations of one SchemaDiff.
class RuleSuggester {
 public:
  explicit RuleSuggester(const SchemaDiff& diff);

  // Returns the field rule that keeps objects that violate `obligation` compatible, or null.
  Value suggest_rule(const Obligation& obligation) const;

 private:
  // The likely field rules for renames and references, indexed by source path and by target path.
  std::map<std::string, Value> moves_from_;
  std::map<std::string, Value> moves_to_;
};

}  // namespace crdsmith::compat
