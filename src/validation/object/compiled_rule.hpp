#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "cel/program.hpp"
#include "schema/schema.hpp"
#include "value/value.hpp"

namespace crdsmith::validation {

// A compiled CEL validation rule from x-kubernetes-validations. Its error messages match the API
// server's.
struct CompiledRule {
  std::optional<cel::Program> rule;  // Unset if the CEL validation rule is blank or invalid.
  std::string error;                 // Such as "compilation failed: ERROR: <input>:1:5: ...".
  std::optional<cel::Program> message;
  std::string message_error;  // Such as "messageExpression must evaluate to a string".
  std::string field_path;     // The `fieldPath` in FieldError syntax; empty if absent or invalid.
  std::vector<std::string> field_keys;
  bool uses_old_self = false;
  bool has_optional_old_self = false;
};

// Compiles `entry`, a CEL validation rule of `node`. `self` is the CEL type of `node`, which must
// outlive the result.
CompiledRule compile_rule(const Value& entry, const schema::Schema& node, const cel::Type& self,
                          cel::Environment environment = {});

struct ResolvedFieldPath {
  std::string text;  // The path in FieldError syntax: `a.b[key]`.
  const schema::Schema* node = nullptr;
  std::vector<std::string> keys;
};

// Resolves a `fieldPath`, such as `.a['b.c']`, relative to `node`. Returns the API server's error
// if `path` is invalid.
Result<ResolvedFieldPath> resolve_field_path(std::string_view path, const schema::Schema& node);

}  // namespace crdsmith::validation
