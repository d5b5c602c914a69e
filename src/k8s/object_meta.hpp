#pragma once

// Accessors for the ObjectMeta of an object. Each returns an empty result if the field is absent.

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "value/value.hpp"

namespace crdsmith::k8s {

struct ObjectMetaField {
  std::string_view name;
  bool is_set_by_server = false;
};

inline constexpr std::array<ObjectMetaField, 15> kObjectMetaFields = {{
    {"annotations"},
    {"creationTimestamp", true},
    {"deletionGracePeriodSeconds", true},
    {"deletionTimestamp", true},
    {"finalizers"},
    {"generateName"},
    {"generation", true},
    {"labels"},
    {"managedFields", true},
    {"name"},
    {"namespace"},
    {"ownerReferences"},
    {"resourceVersion", true},
    {"selfLink", true},
    {"uid", true},
}};

inline const std::string& get_name(const Value& object) {
  return object["metadata"]["name"].text();
}

inline const std::string& get_namespace(const Value& object) {
  return object["metadata"]["namespace"].text();
}

inline const std::string& get_uid(const Value& object) { return object["metadata"]["uid"].text(); }

inline const std::string& get_resource_version(const Value& object) {
  return object["metadata"]["resourceVersion"].text();
}

inline const Value& get_annotations(const Value& object) {
  return object["metadata"]["annotations"];
}

inline std::span<const Value> get_managed_fields(const Value& object) {
  return object["metadata"]["managedFields"].items();
}

inline std::span<const Value> get_owner_references(const Value& object) {
  return object["metadata"]["ownerReferences"].items();
}

// Returns "NAMESPACE/NAME", or "NAME" for an object without a namespace.
std::string format_object_name(const Value& object);

// Removes the fields that the API server sets from `metadata`.
void remove_server_fields(Value& metadata);

}  // namespace crdsmith::k8s
