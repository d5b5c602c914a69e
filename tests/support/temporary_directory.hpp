#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "value/value.hpp"

namespace crdsmith::testing {

// Returns the value of `result`, or throws its error. Use it for test setup that must succeed.
template <class T>
T value_or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

// Parses `text` as YAML, and returns its first document.
Value from_yaml(std::string_view text);

// A temporary directory that the destructor removes with its contents.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  std::string get_path(std::string_view name = "") const { return (root_ / name).string(); }
  // Writes the file `name`, creating its parent directories, and returns its path.
  std::string write_file(std::string_view name, std::string_view content) const;
  std::string write_script(std::string_view name, std::string_view commands) const;

 private:
  std::filesystem::path root_;
};

}  // namespace crdsmith::testing
