#pragma once

#include <vector>

#include "fieldpath/field_set.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith::fieldpath {

// Returns the outermost fields of `owned` that a conversion moves or restructures. Their field
// manager would lose ownership of them if only the apiVersion of its managedFields entry were
// migrated. `before` is the object in that apiVersion. If `before` is null, every owned field
// absent from `after` is treated as moved.
std::vector<Path> find_moved_fields(const FieldSet& owned, const Value* before, const Value& after);

}  // namespace crdsmith::fieldpath
