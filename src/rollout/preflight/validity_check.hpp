#pragma once

#include <optional>
#include <string>

#include "rollout/preflight/preflight_check.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::rollout {

// Parses the `field` of a FieldError, such as spec.ports[0].name or spec.labels[key]. Each index
// and each key in brackets becomes a wildcard.
Path parse_error_field(std::string_view field);

// Returns the errors of `object` as a new object of `api_version`, status included.
validation::FieldErrorList validate_as_new_object(const validation::Validator& validator,
                                                  Value object, const std::string& api_version);

// Validates each object offline, as it will be written. An update that the server would reject is a
// failure. Validation ratcheting admits other invalid objects.
class ValidityCheck : public PreflightCheck {
 public:
  struct Options {
    // Whether to report objects that the API server would accept in an update, but reject in a
    // create.
    bool reports_invalid = false;
    // Whether the server has this schema already, so that a dry run validates against it.
    bool can_dry_run = false;
    k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion;  // The release of the server.
  };

  ValidityCheck(const schema::Crd& crd, std::string version, Options options);

  Result<ErrorResponse> check_object(ObjectReview& review) override;

 private:
  validation::FieldErrorList validate_update(const Value& object) const;

  std::string version_;
  std::string api_version_;
  Options options_;
  validation::Validator validator_;
  validation::Validator validator_without_defaults_;
};

}  // namespace crdsmith::rollout
