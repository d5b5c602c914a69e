#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "k8s/release_changes.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::validation::crd {

// A value in a decoded CRD, its field path in the API server's messages, and the list that receives
// its errors. A `key` parameter names a member, which may be absent; an empty `key` means the value
// itself.
class FieldContext {
 public:
  FieldContext(const Value& value, std::string field, FieldErrorList& errors,
               k8s::KubernetesVersion kubernetes_version)
      : FieldContext(value, value, std::move(field), errors, kubernetes_version) {}

  const Value& get_value() const { return *value_; }
  const Value& operator[](std::string_view key) const { return (*value_)[key]; }
  bool has_member(std::string_view key) const { return value_->find(key) != nullptr; }
  // Returns whether the member `key` is present and is not an empty list or map.
  bool has_nonempty_member(std::string_view key) const;
  const std::string& get_text(std::string_view key) const { return (*value_)[key].text(); }
  std::string get_field_path(std::string_view key = {}) const;

  FieldContext get_child(std::string_view key) const;
  FieldContext get_property(std::string_view name) const {
    return get_map_entry("properties", name);
  }
  FieldContext get_map_entry(std::string_view key, std::string_view name) const;
  std::vector<FieldContext> get_items(std::string_view key) const;
  FieldContext copy_with_field_path(std::string field) const {
    return {*value_, *position_source_, std::move(field), *errors_, kubernetes_version_};
  }

  // An absent member is quoted as "".
  void add_invalid_error(std::string_view key, std::string_view detail) const;
  void add_invalid_error_with_value(std::string_view key, const Value& quoted_value,
                                    std::string_view detail) const;
  // `quoted_text` is the formatted value.
  void add_invalid_error_with_text(std::string_view key, std::string_view quoted_text,
                                   std::string_view detail) const;
  // Adds an Invalid error that quotes `texts`, whose Go type in the API server is []string.
  void add_invalid_slice_error(std::string_view key, const Value& texts,
                               std::string_view detail) const;
  // Adds a Required error if the member `key` is absent, or else an Invalid error.
  void add_required_or_invalid_error(std::string_view key, std::string_view detail) const;
  void add_required_error(std::string_view key, std::string_view detail = {}) const;
  void add_forbidden_error(std::string_view key, std::string_view detail) const;
  // Adds a NotSupported error if the member `key` is present and not in `supported`.
  void check_enum(std::string_view key, const std::vector<std::string>& supported) const;
  // Adds one Invalid error that joins `details`, unless `details` is empty.
  void add_joined_invalid_error(std::string_view key, const std::vector<std::string>& details,
                                std::string_view prefix = {}) const;
  // `message` is the complete text after the field path.
  void add_error(std::string_view key, std::string message) const;

  // Sets the code of the error that was added last.
  void set_last_error_code(FieldError::Code code) const { errors_->back().code = code; }

  FieldErrorList& get_errors() const { return *errors_; }
  k8s::KubernetesVersion get_kubernetes_version() const { return kubernetes_version_; }
  bool has_change(k8s::Change change) const { return k8s::has_change(kubernetes_version_, change); }
  // Returns `text` for a release before k8s::Change::ShortDetails, or else an empty string.
  std::string get_long_detail(std::string_view text) const {
    return std::string(has_change(k8s::Change::ShortDetails) ? "" : text);
  }

 private:
  FieldContext(const Value& value, const Value& ancestor, std::string field, FieldErrorList& errors,
               k8s::KubernetesVersion kubernetes_version)
      : value_(&value),
        position_source_(value.position().line != 0 ? &value : &ancestor),
        field_(std::move(field)),
        errors_(&errors),
        kubernetes_version_(kubernetes_version) {}

  const Value& get_member(std::string_view key) const {
    return key.empty() ? *value_ : (*value_)[key];
  }
  const Value& get_position_source(std::string_view key) const;

  const Value* value_;
  const Value* position_source_;  // The nearest enclosing value that has a source position.
  std::string field_;
  FieldErrorList* errors_;
  k8s::KubernetesVersion kubernetes_version_;
};

}  // namespace crdsmith::validation::crd
