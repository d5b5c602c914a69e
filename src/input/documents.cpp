#include "input/documents.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <set>

#include "base/file.hpp"
#include "base/thread_pool.hpp"

namespace crdsmith {
namespace {

namespace fs = std::filesystem;

Result<> collect_files(const fs::path& path, std::set<std::string>& seen,
                       std::vector<std::string>& files) {
  std::error_code error;
  // A pipe has no canonical path. Any other error is reported when the file is opened.
  const fs::path identity = fs::canonical(path, error);
  if (!seen.insert((error ? path : identity).native()).second) return {};
  if (!fs::is_directory(path, error)) {
    files.push_back(path.string());
    return {};
  }
  std::map<std::string, bool> children;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code ignored_error;
    if (has_manifest_extension(entry->path()) || entry->is_directory(ignored_error)) {
      const bool is_file =
          !entry->is_symlink(ignored_error) && entry->is_regular_file(ignored_error);
      children.emplace(entry->path().filename(), is_file);
    }
  }
  if (error) return make_bad_input_error(fmt::format("{}: {}", path.string(), error.message()));
  for (const auto& [name, is_file] : children) {
    // Avoids `fs::canonical` for regular files, as it makes a system call for each path component.
    if (!is_file) {
      TRY(collect_files(path / name, seen, files));
    } else if (seen.insert((identity / name).native()).second) {
      files.push_back((path / name).native());
    }
  }
  return {};
}

Result<std::vector<Value>> read_file_documents(const std::string& file) {
  return parse_documents(TRY(read_input(file)), get_input_name(file));
}

}  // namespace

bool has_manifest_extension(const fs::path& file) {
  const std::string extension = to_lowercase(file.extension().string());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

std::string get_input_name(const std::string& file) { return file == "-" ? kStdinName : file; }

Result<std::string> read_input(const std::string& file) {
  return file == "-" ? read_all_bytes(STDIN_FILENO, get_input_name(file)) : read_file(file);
}

Result<std::vector<std::string>> list_files(std::span<const std::string> inputs) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  for (const std::string& input : inputs) TRY(collect_files(input, seen, files));
  return files;
}

Result<std::vector<Document>> read_documents(std::span<const std::string> inputs) {
  const std::vector<std::string> files = TRY(list_files(inputs));
  return parse_files_in_parallel(files,
                                 [&](std::size_t i) { return read_file_documents(files[i]); });
}

Result<std::vector<Document>> parse_files_in_parallel(
    const std::vector<std::string>& files,
    const std::function<Result<std::vector<Value>>(std::size_t)>& parse) {
  std::vector<Result<std::vector<Value>>> parsed(files.size());
  for_each_index(files.size(), get_core_count(), [&](std::size_t i) { parsed[i] = parse(i); });

  std::vector<Document> documents;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (Value& root : TRY(std::move(parsed[i]))) {
      documents.emplace_back(get_input_name(files[i]), std::move(root));
    }
  }
  return documents;
}

Result<Document> read_single_document(const std::string& file) {
  std::vector<Value> roots = TRY(read_file_documents(file));
  if (roots.size() > 1) {
    return make_bad_input_error(
        fmt::format("{}: a second document starts here, but only one is expected",
                    format_location(get_input_name(file), roots[1].position())));
  }
  return Document{get_input_name(file), roots.empty() ? Value() : std::move(roots.front())};
}

}  // namespace crdsmith
