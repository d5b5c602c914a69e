#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/schema.hpp"

// Functions that format parts of finding messages.
namespace crdsmith::compat {

// Returns `value` as JSON, truncated to 160 characters.
std::string format_truncated_json(const Value& value);

// Describes the change of `subject`. A null `before` or `after` denotes an absent keyword.
std::string format_change(std::string_view subject, const Value& before, const Value& after);
std::string format_enum_change(const Value& before, const Value& after);
std::string format_bound_change(std::string_view name, const std::optional<schema::Bound>& before,
                                const schema::Bound& after);

std::string format_type(const schema::Schema& node);
std::string format_rule(const Value& entry);
// Returns the end of the sentence "server-side apply merges it ...".
std::string format_merge_strategy(const schema::Schema& node, bool is_list);

}  // namespace crdsmith::compat
