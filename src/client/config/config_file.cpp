#include "client/config/config_file.hpp"

#include <filesystem>

#include "encoding/duplicate_keys.hpp"
#include "input/documents.hpp"

namespace crdsmith::client {

bool is_missing_file(const std::string& file) {
  std::error_code error;
  return !std::filesystem::exists(file, error) && !error;
}

Result<std::vector<Value>> read_config_documents(const std::string& file) {
  DuplicateKeyCollector duplicate_keys;
  return parse_documents(TRY(read_input(file)), get_input_name(file), 0, &duplicate_keys);
}

}  // namespace crdsmith::client
