#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fieldpath/overlay.hpp"
#include "rules/normalize/normalizer.hpp"
#include "rules/resolve/spec_validator.hpp"
#include "rules/resolve/terraform/state.hpp"

namespace crdsmith::rules {

struct ResolveOptions {
  std::string controller;
  bool lists_from_spec = false;
  bool records_decisions = false;
  k8s::KubernetesVersionRange kubernetes_versions;  // The releases on which the spec must be valid.
};

struct Resolution {
  Value object;
  std::vector<fieldpath::Decision> decisions;  // Empty unless `records_decisions` is set.
  std::vector<Path> sensitive;

  // Returns whether the values of `decision` must be redacted.
  bool is_sensitive(const fieldpath::Decision& decision) const;
};

// Computes the desired state of objects of one kind and version. Thread-safe.
class Resolver {
 public:
  // If `attribute_schema` is set, each live state is a resource of a Terraform state.
  static Result<Resolver> load(
      RuleFiles files, std::vector<schema::Manifest> crds,
      FieldSetConverterFactory converter_factory, const Value& example,
      std::optional<terraform::AttributeSchema> attribute_schema = std::nullopt);

  // `live` has the live state as its spec, or is null until the resource exists. Returns a
  // Refused error if the desired spec is invalid, or a managedFields entry cannot be translated.
  Result<Resolution> resolve(Value object, Value live, const ResolveOptions& options) const;

 private:
  Result<std::optional<fieldpath::FieldSet>> get_owned_fields(const Value& object,
                                                              const ResolveOptions& options) const;
  // Both functions return the live spec. `read_terraform_state` also sets the status and sensitive
  // paths of `result`.
  Result<Value> read_terraform_state(const Value& resource, Resolution& result) const;
  Result<Value> read_live_object(Value live, const Value& object,
                                 const ResolveOptions& options) const;

  Normalizer normalizer_;
  std::shared_ptr<const EntryTranslator> entry_translator_;
  std::shared_ptr<const schema::Schema> schema_;
  SpecValidator validator_;
  std::vector<Path> pinned_;
  std::optional<terraform::AttributeSchema> attribute_schema_;
  terraform::Mapping mapping_;
};

}  // namespace crdsmith::rules
