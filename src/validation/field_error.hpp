#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

namespace crdsmith::validation {

// A size limit that reduces the estimated cost of CEL validation rules to within the cost budget.
struct ProposedBound {
  std::string field;    // The path of the schema node, in the syntax of FieldError::field.
  std::string keyword;  // "maxItems", "maxLength" or "maxProperties".
  std::int64_t value = 0;
};

// A validation error, equivalent to one cause in the API server's Status response.
struct FieldError {
  enum class Reason : std::uint8_t {
    Invalid,
    TypeInvalid,
    Required,
    Forbidden,
    NotSupported,
    Duplicate,
    TooLong,
    TooMany,
    TooShort,
    TooFew,

    UnknownField,
    DuplicateField,
  };

  // Identifies the errors that a caller handles, so that no code depends on the text of a message.
  enum class Code : std::uint8_t {
    Unspecified,

    // Errors in an object.
    RulesSkipped,  // Other errors prevented the evaluation of the CEL validation rules.
    RuleCompileError,
    // The cost limit of one CEL validation rule, or the cost budget of the object, was exceeded.
    CostLimitExceeded,
    DeprecatedVersion,

    // Errors in a CRD.
    // A later release accepts the CEL validation rule or the field.
    NeedsNewerServer,
    CrdTooLarge,
    StorageVersionCount,
    DuplicateVersionName,
    OptionalListMapKey,  // A list map key is not required and has no default.
    MissingType,         // A schema below the root has no `type`.
    // The estimated cost of one rule or messageExpression exceeds its limit.
    ExpressionCostExceeded,
    SchemaCostExceeded,  // The sum of the estimated costs in one schema exceeds its limit.
    UnrecognizedFormat,
    UnsatisfiableSchema,

  };

  Reason reason = Reason::Invalid;
  std::string field;    // The field path in the API server's syntax; empty for the root.
  std::string message;  // The text after the field path: `Invalid value: 3: ...`.
  Position position;  // The position of the value, or of its nearest ancestor that is in the file.
  bool is_warning = false;
  Code code = Code::Unspecified;
  std::string hint;  // The suggested fix, or empty. Not part of the API server's message.
  std::vector<ProposedBound> proposed_bounds;
};

using FieldErrorList = std::vector<FieldError>;

// Returns "FIELD: MESSAGE", or only the message if the field is empty or the message names it.
std::string format_with_field(const FieldError& error);

// These functions build errors with the API server's messages. A non-empty `detail` follows a
// colon. The Value supplies the position; invalid, unsupported and duplicate errors also quote it.
// Only the quoting of a null, a list or a map differs between releases.
FieldError make_invalid_error(std::string field, const Value& value, std::string_view detail,
                              k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
FieldError make_required_error(std::string field, const Value& parent,
                               std::string_view detail = {});
FieldError make_forbidden_error(std::string field, const Value& value, std::string_view detail);
FieldError make_unsupported_error(std::string field, const Value& value,
                                  const std::vector<std::string>& supported,
                                  k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
FieldError make_duplicate_error(std::string field, const Value& value,
                                k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
FieldError make_too_long_error(std::string field, const Value& value, std::int64_t max_bytes,
                               k8s::KubernetesVersion kubernetes_version);
FieldError make_too_short_error(std::string field, const Value& value, std::int64_t min_length);
FieldError make_too_many_error(std::string field, const Value& value, std::int64_t max_items,
                               k8s::KubernetesVersion kubernetes_version);
FieldError make_too_few_error(std::string field, const Value& value, std::int64_t min_items);
// Like `make_invalid_error`, but quotes `quoted_value` and uses the position of `source`.
FieldError make_invalid_error_with_value(
    std::string field, const Value& source, const Value& quoted_value, std::string_view detail,
    k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
// `quoted_text` is the formatted value, or empty if the error quotes none.
FieldError make_invalid_error_with_text(std::string field, const Value& source,
                                        std::string_view quoted_text, std::string_view detail);

FieldError make_unknown_field_error(std::string field, Position position);

// Serializes `value` as Go's encoding/json does.
std::string to_go_json(const Value& value);

}  // namespace crdsmith::validation
