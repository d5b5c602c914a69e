#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "schema/field_path.hpp"
#include "validation/field_error.hpp"
#include "validation/object/compiled_schema.hpp"
#include "validation/object/correlated_value.hpp"
#include "value/value.hpp"

// The stages of validation. Each appends to `errors`, with field paths prefixed by `field`.
namespace crdsmith::validation {

using schema::FieldPath;

// Checks the OpenAPI keywords.
void check_keywords(const CorrelatedValue& correlated, std::string_view field,
                    FieldErrorList& errors);
// Like `check_keywords`, for the default of a schema node. In a default, every format applies, and
// x-kubernetes-int-or-string does not constrain the type.
void check_default_keywords(const Value& value, const CompiledSchema& compiled,
                            std::string_view field, FieldErrorList& errors);
// Like `check_keywords`, but builds no error messages, because formatting can be slower than
// validation.
bool satisfies_keywords(const Value& value, const CompiledSchema& compiled);

// Checks that the items of sets and associative lists are unique.
void check_list_types(const Value& value, const CompiledSchema& compiled, std::string_view field,
                      FieldErrorList& errors);

// Evaluates x-kubernetes-validations.
void evaluate_rules(const CorrelatedValue& correlated, std::string_view field,
                    FieldErrorList& errors);

// `scale` is the CRD's `subresources.scale`.
void check_scale_spec(const Value& object, const Value& scale, FieldErrorList& errors);
void check_scale_status(const Value& object, const Value& scale, FieldErrorList& errors);

// Whether the root value is a whole object, and therefore not an embedded resource.
enum class RootKind : std::uint8_t { Object, Subtree };

// Decodes embedded resources as the API server does. Returns false after a decoding error.
bool decode_embedded_resources(Value& value, const CompiledSchema& compiled, RootKind root_kind,
                               std::string_view field, FieldErrorList& errors);
void check_embedded_resources(const Value& value, const CompiledSchema& compiled,
                              RootKind root_kind, std::string_view field, FieldErrorList& errors);

}  // namespace crdsmith::validation
