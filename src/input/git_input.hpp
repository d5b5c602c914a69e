#pragma once

#include <string>
#include <vector>

#include "input/documents.hpp"

namespace crdsmith {

// Returns the documents of the file or directory `path` at the commit `revision`. `path` is
// relative to the working directory.
Result<std::vector<Document>> read_git_documents(const std::string& revision,
                                                 const std::string& path);

}  // namespace crdsmith
