#pragma once

#include <functional>
#include <string>

#include "base/file_change.hpp"
#include "encoding/yaml/edit/editable_yaml.hpp"

namespace crdsmith {

// Calls `edit` with each document of `yaml`, and each item of a List. Returns the documents.
Result<std::vector<Value>> apply_edit_to_documents(const EditableYaml& yaml,
                                                   const std::function<Result<>(Value&)>& edit);

// Like `apply_edit_to_documents`, for the file content `bytes`. Returns the resulting change and
// writes nothing.
Result<FileChange> edit_documents(const std::string& path, std::string bytes,
                                  const std::function<Result<>(Value&)>& edit);

}  // namespace crdsmith
