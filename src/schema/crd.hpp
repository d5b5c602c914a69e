#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "schema/schema.hpp"
#include "value/value.hpp"

namespace crdsmith::schema {

// A CustomResourceDefinition of apiextensions.k8s.io/v1, from a manifest or a cluster. It is
// immutable, so copies share the document.
class Crd {
 public:
  explicit Crd(Value document = {})
      : document_(std::make_shared<const Value>(std::move(document))) {}

  const Value& get_document() const { return *document_; }
  const Value& get_metadata() const { return get_document()["metadata"]; }
  const Value& get_spec() const { return get_document()["spec"]; }
  const std::string& get_name() const { return get_metadata()["name"].text(); }
  const std::string& get_group() const { return get_spec()["group"].text(); }
  const std::string& get_kind() const { return get_spec()["names"]["kind"].text(); }
  const std::string& get_plural() const { return get_spec()["names"]["plural"].text(); }
  std::string get_api_version(std::string_view version) const;
  bool is_namespaced() const { return get_spec()["scope"].text() != "Cluster"; }

  // Returns the item of spec.versions called `name`, or a null Value if there is none.
  const Value& get_version(std::string_view name) const;
  bool has_version(std::string_view name) const { return !get_version(name).is_null(); }
  bool is_served(std::string_view name) const { return get_version(name)["served"].is_true(); }
  std::vector<std::string> get_version_names() const;
  std::vector<std::string> get_served_versions() const;
  std::string get_storage_version() const;
  std::vector<std::string> get_stored_versions() const {
    return get_document()["status"]["storedVersions"].texts();
  }
  // Returns the version for reads and writes: the storage version if it is served, otherwise the
  // served version with the highest priority. Returns "" if no version is served.
  std::string get_working_version() const;

  // Returns the working version and the served versions with a higher priority.
  std::vector<std::string> get_current_versions() const;

  // A CRD that was created through v1beta1 may still have pruning disabled.
  bool is_pruning_enabled() const { return !get_spec()["preserveUnknownFields"].is_true(); }
  // These functions return the openAPIV3Schema of `version`, as a Value and as a compiled Schema.
  const Value& get_openapi_schema(std::string_view version) const;
  Schema build_schema(std::string_view version) const;
  bool has_conversion_webhook() const {
    return get_spec()["conversion"]["strategy"].text() == "Webhook";
  }
  // Returns the item of status.conditions with this `type`, or a null Value if there is none.
  const Value& get_condition(std::string_view type) const;

 private:
  std::shared_ptr<const Value> document_;
};

}  // namespace crdsmith::schema
