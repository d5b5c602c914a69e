#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file_change.hpp"

namespace crdsmith::generators {

struct GeneratedFile {
  std::string name;  // Relative to the output directory, unless it is absolute.
  std::string content;
  // Set if `content` is an edited copy of an existing file.
  std::filesystem::path original_path;
  std::optional<std::string> original_content;
  // Set if `content` is Go code: the directory of the source package.
  std::filesystem::path package_directory;
};

// The destination of one generator's files.
struct OutputRule {
  enum class Kind : std::uint8_t {
    Directory,
    Artifacts,  // As `Directory` for manifests. Go code is written to `code_directory`.

    InPlace,  // Replaces the original of each file. Requires `GeneratedFile::original_path`.
    Stdout,
    None,
  };

  Kind kind = Kind::Directory;
  std::filesystem::path directory;
  std::filesystem::path code_directory;  // If empty, the directory of the source package.
};

// Pending output, which has not been written or printed yet.
struct GeneratedOutput {
  // Includes the files whose content is unchanged.
  std::vector<FileChange> file_changes;
  std::vector<GeneratedFile> stdout_files;
};

// Returns `path` relative to the working directory if `path` is inside that directory, and
// unchanged otherwise.
std::filesystem::path shorten_path(const std::filesystem::path& path);

// Appends `files` to the member of `output` that `rule` selects. Returns an error if two files with
// different contents have the same path.
Result<> apply_output_rule(const OutputRule& rule, std::vector<GeneratedFile> files,
                           GeneratedOutput& output);

}  // namespace crdsmith::generators
