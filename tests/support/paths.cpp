#include "support/paths.hpp"

namespace crdsmith::testing {

const char* const kCrdsmith = BUILD_DIR "/crdsmith";

std::string get_build_path(std::string_view name) {
  return std::string(BUILD_DIR "/").append(name);
}
std::string get_source_path(std::string_view path) {
  return std::string(SOURCE_DIR "/").append(path);
}

}  // namespace crdsmith::testing
