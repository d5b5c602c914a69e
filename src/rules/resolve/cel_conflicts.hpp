#pragma once

#include <vector>

#include "fieldpath/overlay.hpp"

namespace crdsmith::rules {

// Removes from `object` each live field that a CEL validation rule forbids together with an
// enforced field, and the optional parents that become empty. A field is removed only if the rule
// tests only its presence, so a rule that compares values never removes one.
//
// `decisions` is the log of the overlay that produced the spec; each removal is recorded in it.
// `schema` is the root schema.
void remove_cel_conflicts(Value& object, const schema::Schema& schema,
                          std::vector<fieldpath::Decision>& decisions);

}  // namespace crdsmith::rules
