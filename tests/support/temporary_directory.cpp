#include "support/temporary_directory.hpp"

#include <cstdlib>
#include <fstream>

#include "base/file.hpp"
#include "encoding/yaml/yaml_reader.hpp"

namespace crdsmith::testing {

namespace fs = std::filesystem;

Value from_yaml(std::string_view text) { return value_or_throw(parse_yaml(text, "<test>")).at(0); }

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = (fs::temp_directory_path() / "crdsmith-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error(format_errno());
  root_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string TemporaryDirectory::write_file(std::string_view name, std::string_view content) const {
  fs::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << content;
  return get_path(name);
}

std::string TemporaryDirectory::write_script(std::string_view name,
                                             std::string_view commands) const {
  std::string script = write_file(name, "#!/bin/sh\n" + std::string(commands));
  fs::permissions(script, fs::perms::owner_exec, fs::perm_options::add);
  return script;
}

}  // namespace crdsmith::testing
