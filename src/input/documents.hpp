#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "input/document_parser.hpp"
#include "value/value.hpp"

namespace crdsmith {

struct Document {
  std::string file;
  Value root;

  std::string get_location() const { return format_location(file, root.position()); }
};

// Expands `inputs`, which are files, directories and "-" for standard input, into a list of files.
// Directories are traversed recursively, sorted by name. Each file is listed once.
Result<std::vector<std::string>> list_files(std::span<const std::string> inputs);
Result<std::vector<Document>> read_documents(std::span<const std::string> inputs);
bool has_manifest_extension(const std::filesystem::path& file);
// Calls `parse` with the index of each file, on all cores.
Result<std::vector<Document>> parse_files_in_parallel(
    const std::vector<std::string>& files,
    const std::function<Result<std::vector<Value>>(std::size_t)>& parse);

// `get_input_name` returns the display name of `file`, and `read_input` returns its content. `file`
// is an element of the result of `list_files`.
std::string get_input_name(const std::string& file);
Result<std::string> read_input(const std::string& file);

// Reads the only document of `file`, or of standard input for "-". The root is null if there is no
// document. Fails if there are several.
Result<Document> read_single_document(const std::string& file);

}  // namespace crdsmith
