#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "k8s/release_changes.hpp"
#include "schema/field_path.hpp"
#include "validation/field_error.hpp"
#include "value/value.hpp"

namespace crdsmith::validation {

// Round-trips `metadata` through Go's ObjectMeta, which removes empty and unknown fields. Appends
// the unknown fields to `errors`. If a field has the wrong type, returns that error and leaves
// `metadata` unchanged. `go_field` is the field of an enclosing Go struct, if any, which the
// error's message names.
std::optional<FieldError> decode_metadata(Value& metadata, const schema::FieldPath& path,
                                          FieldErrorList& errors, std::string_view go_field = {});

enum class NameFormat : std::uint8_t { Subdomain, PathSegment };

// Selects the metadata checks and their error messages.
struct MetadataRules {
  bool has_change(k8s::Change change) const { return k8s::has_change(kubernetes_version, change); }
  std::string_view get_required_detail() const {
    return is_declarative && has_change(k8s::Change::DeclarativeMetadata) ? ""
                                                                          : "must not be empty";
  }

  k8s::KubernetesVersion kubernetes_version;
  NameFormat name_format = NameFormat::Subdomain;
  // False for the second validation of an update, for which the API server does not use declarative
  // validation.
  bool is_declarative = true;
};

// These functions require decoded metadata. The name and the namespace may be absent.
void check_metadata(const Value& metadata, const schema::FieldPath& path,
                    const MetadataRules& rules, FieldErrorList& errors);
void check_managed_fields(const Value& metadata, const schema::FieldPath& path,
                          const MetadataRules& rules, FieldErrorList& errors);
void check_metadata_update(const Value& metadata, const Value& old, FieldErrorList& errors);
void check_new_finalizer_names(const Value& metadata, const Value& old,
                               k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors);

// Defined in owner_references.cpp.
void check_owner_references(const Value& owners, const schema::FieldPath& path,
                            const MetadataRules& rules, FieldErrorList& errors);
// Removes each ownerReference that equals an earlier one, and appends the API server's warning.
void remove_duplicate_owner_references(Value& metadata, FieldErrorList& errors);

}  // namespace crdsmith::validation
