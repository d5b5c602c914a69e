#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace crdsmith::golang {

using BuildTags = std::set<std::string, std::less<>>;

// The settings that `go env` reports, computed without running the command.
struct GoEnvironment {
  static GoEnvironment detect_settings(const std::vector<std::string>& extra_tags);

  std::filesystem::path root;  // Empty when Go is not installed.
  std::filesystem::path module_cache;
  std::string workspace_file;  // The value of GOWORK.
  bool ignores_vendor = false;
  BuildTags tags;
};

}  // namespace crdsmith::golang
