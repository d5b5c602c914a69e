#pragma once

#include <set>

#include "cel/syntax/expression.hpp"
#include "value/path.hpp"

namespace crdsmith::rules {

// The fields that a CEL validation rule reads, as paths below `self`. A comprehension adds [*].
struct FieldReads {
  std::set<Path> all;
  // The fields that are tested only for presence: by has(), hasValue(), `in`, or a comparison with
  // an empty value.
  std::set<Path> presence_only;
};

FieldReads collect_field_reads(const cel::Expression& rule);

}  // namespace crdsmith::rules
