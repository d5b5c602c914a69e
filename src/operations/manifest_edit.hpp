#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/file_change.hpp"
#include "conversion/manifests/patch_check.hpp"
#include "operations/observer.hpp"
#include "value/value.hpp"

namespace crdsmith::operations {

enum class ManifestForm : std::uint8_t {
  Plain,
  Patch,  // A strategic merge patch that a kustomization lists.
  // An object of a Helm template, with the keys of all its branches and with templated strings.
  Template,
  // An object that a template renders, with placeholders. It is only used to check the edit, so the
  // transform must not report anything about it.
  Rendered,
};

struct ManifestTransform {
  std::function<bool(const Value& object)> has_known_kind;
  std::function<Result<>(const std::string& file, Value& object, ManifestForm form)>
      transform_object;
  // `find_type_change` and `requires_edit` read only the apiVersion and kind of `object`.
  conversion::FindTypeChange find_type_change;
  // Returns whether it is an error to leave `object` unedited.
  std::function<bool(const Value& object)> requires_edit;
};

struct ManifestEdits {
  std::vector<FileChange> files;  // Only the files that change. None is written yet.
  bool has_errors = false;        // If true, `files` is incomplete and must not be written.
};

// Transforms the objects in `inputs`, and preserves comments and template actions. The error of a
// single object or file is reported to `observer`, as is each Kustomize patch that the edits would
// break.
Result<ManifestEdits> edit_manifests(const std::vector<std::string>& inputs,
                                     const ManifestTransform& transform, Observer& observer);

}  // namespace crdsmith::operations
