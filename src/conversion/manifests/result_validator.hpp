#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "conversion/converter.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::conversion {

// Validates converted objects as the API server would, except for metadata, which a conversion does
// not change. The converters must outlive the validator.
class ResultValidator {
 public:
  enum class Input : std::uint8_t {
    Object,    // Its status is validated too.
    Manifest,  // Its status is ignored if the version has that subresource.
    // Rendered from a Helm template. An error is reported only if it is new and depends on no
    // placeholder.
    Rendered,
    // A strategic merge patch. It may also omit required fields.
    Patch,
  };

  explicit ResultValidator(k8s::KubernetesVersionRange kubernetes_versions = {})
      : kubernetes_versions_(kubernetes_versions) {}

  // Returns a Refused error that lists the errors of `converted`, which was converted from
  // `original`.
  Result<> validate_result(const Converter& converter, const Value& original,
                           const Value& converted, Input input);

 private:
  validation::FieldErrorList find_errors(const Converter& converter, Value object, Input input);

  k8s::KubernetesVersionRange kubernetes_versions_;
  std::map<std::tuple<const Converter*, std::string, k8s::KubernetesVersion>, validation::Validator>
      validators_;
};

}  // namespace crdsmith::conversion
