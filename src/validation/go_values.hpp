#pragma once

#include <span>
#include <string>
#include <string_view>

#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

// The text of the value that an error of the API server quotes: JSON, or Go syntax before
// k8s::Change::JsonValuesInErrors.
namespace crdsmith::validation {

// Quotes `value`, which the API server decoded as unstructured data.
std::string quote_value(const Value& value, k8s::KubernetesVersion kubernetes_version);

// Quotes `texts`, a list of strings or null, whose Go type in the API server is []string.
std::string quote_string_slice(const Value& texts, k8s::KubernetesVersion kubernetes_version);

struct GoStructField {
  std::string_view name;
  std::string_view key;  // The key in the Value.
  // The type that the field points to, or empty if the field is a string.
  std::string_view pointee_type;
};

// Formats `value` as Go's %#v formats the struct `type`, but prints the pointee's value instead of
// each pointer address.
std::string format_go_struct(const Value& value, std::string_view type,
                             std::span<const GoStructField> fields);

}  // namespace crdsmith::validation
