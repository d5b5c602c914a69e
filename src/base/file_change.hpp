#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "base/error.hpp"

namespace crdsmith {

struct FileChange {
  // Returns a change that replaces the current content of `path` with `content`. Writes nothing.
  static Result<FileChange> prepare_write(std::filesystem::path path, std::string content);

  std::filesystem::path path;
  std::optional<std::string> old_content;  // `std::nullopt` if the file does not exist.
  std::string new_content;

  bool has_changes() const { return old_content != new_content; }
};

// Writes the new content of all `changes` to temporary files before the first rename, so no target
// file is modified if the disk is full. Follows symlinks, preserves file modes, creates missing
// directories and skips unchanged files.
Result<> write_changes(std::span<const FileChange> changes);

}  // namespace crdsmith
