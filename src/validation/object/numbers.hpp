#pragma once

#include <cstdint>
#include <string_view>

#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

// The API server's arithmetic for the numeric keywords of a schema.
namespace crdsmith::validation {

// Converts `real` as Go's int64() does on amd64.
std::int64_t truncate_to_int64(double real);

// Returns whether the API server accepts `real` as an integer, within its rounding tolerance.
bool is_integer_within_tolerance(double real, k8s::KubernetesVersion kubernetes_version);

// Returns whether `real` is a multiple of the positive `factor`, within the API server's rounding
// tolerance.
bool is_multiple_within_tolerance(double real, double factor,
                                  k8s::KubernetesVersion kubernetes_version);

// The Go type that must be able to represent a value and the minimum, maximum and multipleOf of its
// schema.
enum class NumericRange : std::uint8_t { Unlimited, Int32, Int64, Float32 };

// `type` and `format` are the keywords of a schema node that is not x-kubernetes-int-or-string.
NumericRange get_numeric_range(std::string_view type, std::string_view format,
                               k8s::KubernetesVersion kubernetes_version);

// Returns whether `number` is within `range`. A non-integer is outside every integer range. Pass a
// schema's minimum, maximum or multipleOf as a float.
bool fits_numeric_range(const Value& number, NumericRange range);

// Returns whether `format` is a format of the schema type `type`, which is integer or number.
bool is_numeric_format(std::string_view type, std::string_view format);

}  // namespace crdsmith::validation
