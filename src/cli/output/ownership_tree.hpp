#pragma once

#include <string>

#include "base/error.hpp"
#include "value/value.hpp"

// If `manager` is not empty, these functions include only the fields of that field manager.
namespace crdsmith::cli {

// Prints `object` as YAML, with the field managers of each field in a comment.
Result<> print_ownership_tree(const Value& object, const std::string& manager);

// Returns the path and the field managers of each managed field, without its value.
Result<Value> build_ownership_report(const Value& object, const std::string& manager);

}  // namespace crdsmith::cli
