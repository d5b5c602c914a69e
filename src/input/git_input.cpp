#include "input/git_input.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <ranges>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/size_limit.hpp"

namespace crdsmith {
namespace {

struct Blob {
  std::string name;  // Used in error messages.
  std::string id;
  std::size_t size = 0;
};

Result<std::string> run_git(std::vector<std::string> arguments, std::string_view source) {
  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs"});
  ProcessResult captured =
      TRY(capture_output({.arguments = std::move(arguments), .stderr_fd = STDERR_FILENO}));
  if (captured.exit_code == 0) return std::move(captured.output);
  return make_bad_input_error(fmt::format("git cannot read {}", source),
                              "run this inside the repository; in CI, fetch that commit first");
}

Result<std::vector<Blob>> list_blobs(const std::string& revision, const std::string& path) {
  const std::string source = fmt::format("git:{}:{}", revision, path);
  if (revision.empty() || revision.starts_with('-') || path.empty()) {
    return make_bad_input_error(source + " names no commit and path",
                                "write git:REF:PATH, such as git:main:config/crd");
  }
  const std::vector<std::string> entries = split_nonempty_parts(
      TRY(run_git({"ls-tree", "-r", "-l", "-z", revision, "--", path}, source)), '\0');
  if (entries.empty())
    return make_bad_input_error(fmt::format("{} has no {}", revision, path),
                                "the path is relative to the working directory");
  std::vector<Blob> blobs;
  for (const std::string& entry : entries) {
    const std::string file = entry.substr(entry.find('\t') + 1);
    if (entries.size() > 1 && !has_manifest_extension(file)) continue;
    // The fields are the mode, type, object ID and size.
    const std::vector<std::string> columns =
        split_nonempty_parts(entry.substr(0, entry.find('\t')), ' ');
    const std::string name = fmt::format("git:{}:{}", revision, file);
    if (!columns.front().starts_with("100"))
      return make_bad_input_error(name + " is a link",
                                  "specify the file or directory that it points to");
    blobs.emplace_back(name, columns[2], parse_number<std::size_t>(columns[3]).value_or(0));
    if (blobs.back().size > kMaxFileBytes) return make_file_size_error(name);
  }
  return blobs;
}

}  // namespace

Result<std::vector<Document>> read_git_documents(const std::string& revision,
                                                 const std::string& path) {
  const std::vector<Blob> blobs = TRY(list_blobs(revision, path));
  // `git show` concatenates the blobs, and prints each distinct blob once.
  std::map<std::string, std::size_t> sizes;
  for (const Blob& blob : blobs) sizes[blob.id] = blob.size;
  std::map<std::string, std::string> texts;
  constexpr std::size_t kBlobBatchSize = 500;
  for (const auto batch : sizes | std::views::chunk(kBlobBatchSize)) {
    std::vector<std::string> arguments = {"show"};
    arguments.append_range(std::views::keys(batch));
    const std::string output = TRY(run_git(std::move(arguments), revision));
    for (std::size_t offset = 0; const auto& [id, size] : batch) {
      texts[id] = output.substr(std::min(offset, output.size()), size);
      offset += size;
    }
  }
  std::vector<std::string> names;
  names.reserve(blobs.size());
  for (const Blob& blob : blobs) names.push_back(blob.name);
  return parse_files_in_parallel(
      names, [&](std::size_t i) { return parse_documents(texts.at(blobs[i].id), names[i]); });
}

}  // namespace crdsmith
