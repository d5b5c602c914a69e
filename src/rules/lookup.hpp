#pragma once

#include <span>
#include <string_view>

#include "schema/schema.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

// Lookups of values and schemas by path.
namespace crdsmith::rules {

using PathSteps = std::span<const Path::Step>;

// Returns nullptr if `root` has no value at `steps`.
Value* find_value(Value& root, PathSteps steps);

// Both functions return the untyped schema for a field that is not declared.
const schema::Schema& get_member_schema(const schema::Schema& parent, std::string_view key);
const schema::Schema& get_schema(const schema::Schema& root, PathSteps steps);

}  // namespace crdsmith::rules
