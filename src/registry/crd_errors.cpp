#include "registry/crd_errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "validation/crd/crd_check.hpp"
#include "validation/crd/satisfiability.hpp"
#include "validation/crd/warnings.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::registry {

validation::FieldError make_unsupported_error(const Value& object, const std::string& field,
                                              const std::vector<std::string>& supported_values) {
  const Value& value = object[field];
  // An absent field has no position, so the error gets that of `object`.
  return value.is_null() ? validation::make_required_error(field, object)
                         : validation::make_unsupported_error(field, value, supported_values);
}

validation::FieldErrorList check_crd_document(const schema::Crd& crd,
                                              k8s::KubernetesVersion kubernetes_version) {
  constexpr const char* kApiVersion = "apiextensions.k8s.io/v1";
  if (crd.get_document()["apiVersion"].text() == kApiVersion)
    return validation::check_crd(crd, kubernetes_version);
  return {make_unsupported_error(crd.get_document(), "apiVersion", {kApiVersion})};
}

validation::FieldErrorList check_crd_with_warnings(const schema::Crd& crd,
                                                   k8s::KubernetesVersion kubernetes_version) {
  validation::FieldErrorList errors = check_crd_document(crd, kubernetes_version);
  // Whether an unknown field is an error depends on the client.
  const auto is_rejection = [](const validation::FieldError& error) {
    return !error.is_warning && error.reason != validation::FieldError::Reason::UnknownField;
  };
  if (std::ranges::any_of(errors, is_rejection)) return errors;
  errors.append_range(validation::get_crd_warnings(crd, kubernetes_version));
  errors.append_range(
      validation::find_unsatisfiable_schemas(crd.get_document(), kubernetes_version));
  return errors;
}

validation::FieldErrorList find_added_crd_errors(const schema::Crd& crd,
                                                 k8s::KubernetesVersion current_version,
                                                 k8s::KubernetesVersion target_version) {
  const auto find_errors = [&](k8s::KubernetesVersion version) {
    validation::FieldErrorList errors = validation::check_crd(crd, version);
    std::erase_if(errors, [](const validation::FieldError& error) { return error.is_warning; });
    errors.append_range(validation::find_unsatisfiable_schemas(crd.get_document(), version));
    return errors;
  };
  if (target_version == current_version) return {};
  validation::FieldErrorList errors = find_errors(target_version);
  if (errors.empty()) return errors;
  return validation::find_added_errors(find_errors(current_version), std::move(errors));
}

bool prevents_crd_update(const validation::FieldError& error) {
  // The API server ratchets neither the validation of defaults nor the total cost of a schema.
  const std::string& field = error.field;
  const bool is_in_default =
      field.ends_with(".default") || field.contains(".default.") || field.contains(".default[");
  return !error.is_warning &&
         (is_in_default || error.code == validation::FieldError::Code::SchemaCostExceeded);
}

std::string describe_crd_rejection(const schema::Manifest& manifest,
                                   k8s::KubernetesVersion kubernetes_version) {
  validation::FieldErrorList errors = check_crd_document(manifest.crd, kubernetes_version);
  // A client without strict field validation can install a CRD that has unknown fields.
  std::erase_if(errors, [](const validation::FieldError& error) {
    return error.is_warning || error.reason == validation::FieldError::Reason::UnknownField;
  });
  if (errors.empty()) return {};
  const validation::FieldError& first = errors.front();
  return fmt::format(
      "the server would refuse its CRD: {}: {}{}",
      first.position.line > 0 ? format_location(manifest.file, first.position) : manifest.location,
      validation::format_with_field(first),
      errors.size() > 1 ? fmt::format(" (and {} more)", errors.size() - 1) : "");
}

}  // namespace crdsmith::registry
