#pragma once

#include <string>
#include <vector>

#include "operations/manifest_edit.hpp"
#include "operations/object_stream.hpp"
#include "registry/loader.hpp"

namespace crdsmith::operations {

struct NormalizeRequest {
  registry::RegistryInputs definitions;
  rules::NormalizeOptions options;
};

// Moves the values of deprecated fields to the fields that replace them.
Result<StreamSummary> normalize_objects(const NormalizeRequest& request,
                                        const ObjectStream& stream);

// One use of a deprecated field in a manifest.
struct DeprecatedUse {
  std::string location;
  std::string object;  // "KIND NAMESPACE/NAME".
  std::string path;
  std::string advice;
};

struct NormalizedManifests {
  ManifestEdits edits;
  std::vector<DeprecatedUse> deprecated_uses;
};

Result<NormalizedManifests> normalize_manifests(const NormalizeRequest& request,
                                                const std::vector<std::string>& inputs,
                                                Observer& observer);

// Converts normalized objects back to the deprecated fields of the objects in `original_inputs`,
// which are matched by group, kind, namespace and name.
Result<StreamSummary> restore_objects(const NormalizeRequest& request,
                                      const std::vector<std::string>& original_inputs,
                                      const ObjectStream& stream);

}  // namespace crdsmith::operations
