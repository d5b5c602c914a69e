#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "value/value.hpp"

// Reads kubectl's configuration files.
namespace crdsmith::client {

// Returns false if the existence of `file` cannot be determined, so that the subsequent read
// reports the error.
bool is_missing_file(const std::string& file);

// Returns the non-empty documents of `file`. As in kubectl, the last of duplicate keys is used.
Result<std::vector<Value>> read_config_documents(const std::string& file);

}  // namespace crdsmith::client
