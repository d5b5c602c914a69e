#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/file_change.hpp"
#include "cli/commands/command.hpp"

// Functions shared by the commands that write files.
namespace crdsmith::cli {

void add_check_flag(CLI::App& app, bool& is_check);

// Returns an error if `inputs` contains "-": standard input cannot be edited in place.
Result<> require_file_inputs(const std::vector<std::string>& inputs);

// Whether the text output has a line for each file that is written.
enum class FileListing : std::uint8_t { Listed, Unlisted };

// Writes `files` or, if `is_check`, prints their diffs. Adds them to `results`, and returns the
// exit code.
Result<int> write_or_check_files(std::span<const FileChange> files, bool is_check, Format format,
                                 Value& results, FileListing listing = FileListing::Listed);

// Decodes `bytes` to UTF-8 and appends the text to `stream`, a multi-document YAML stream.
void append_documents(std::string& stream, const std::string& bytes);

}  // namespace crdsmith::cli
