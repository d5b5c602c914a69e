#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rules/normalize/entry_translator.hpp"
#include "rules/rule_file.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::rules {

// Converts objects from the deprecated fields that users may write to the fields that a controller
// reads, and back. Thread-safe.
class Normalizer {
 public:
  // Validates `files` against `crds`, which may already be decorated. `converter_factory` is used
  // for managedFields entries whose version differs from their object's.
  static Result<Normalizer> load(RuleFiles files, std::vector<schema::Manifest> crds,
                                 FieldSetConverterFactory converter_factory = nullptr);

  // Returns whether a loaded CRD has the group and kind of `object`.
  bool has_crd_for_object(const Value& object) const;

  // Appends each change to `log`, which may be null. After an error, `object` is unspecified.
  Result<> normalize(Value& object, const NormalizeOptions& options,
                     std::vector<Change>* log = nullptr) const;

  // Converts `reconciled` back to the deprecated fields of `original`, keeping its changes. Returns
  // the paths of the items of `original` that have legacy fields and are missing from `reconciled`.
  Result<std::vector<std::string>> restore(Value& reconciled, const Value& original,
                                           const NormalizeOptions& options) const;

  struct Version {
    std::string api_version;
    const RuleFile* file = nullptr;
    const Value* openapi = nullptr;  // The decorated openAPIV3Schema.
    schema::Schema schema;           // Compiled only if `file` is set.
    std::vector<const Rule*> rules;
    std::vector<FieldRef> legacy_parents;
    std::shared_ptr<const EntryTranslator> entry_translator;
  };

  Result<const Version*> find_version(const Value& object) const;

 private:
  RuleFiles files_;
  std::vector<schema::Manifest> crds_;
  std::multimap<std::string, Version> by_kind_;
};

}  // namespace crdsmith::rules
