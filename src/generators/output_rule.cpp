#include "generators/output_rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace crdsmith::generators {
namespace {

std::filesystem::path get_output_path(const OutputRule& rule, const GeneratedFile& file) {
  if (rule.kind != OutputRule::Kind::Artifacts || file.package_directory.empty())
    return shorten_path(rule.directory / file.name);
  return shorten_path((rule.code_directory.empty() ? file.package_directory : rule.code_directory) /
                      file.name);
}

Result<> add_file_change(const OutputRule& rule, GeneratedFile file, GeneratedOutput& output) {
  std::filesystem::path path = get_output_path(rule, file);
  const auto existing =
      std::ranges::find(output.file_changes, path.native(),
                        [](const FileChange& change) -> auto& { return change.path.native(); });
  if (existing == output.file_changes.end()) {
    output.file_changes.push_back(
        TRY(FileChange::prepare_write(std::move(path), std::move(file.content))));
  } else if (existing->new_content != file.content) {
    return make_bad_input_error(
        fmt::format("two generated files have the path {}", path.string()),
        file.package_directory.empty()
            ? "specify a separate output directory for each generator"
            : "write Go code to the directory of its package, or select one package");
  }
  return {};
}

}  // namespace

std::filesystem::path shorten_path(const std::filesystem::path& path) {
  if (path.is_relative()) return path;
  std::error_code error;
  std::filesystem::path relative = path.lexically_relative(std::filesystem::current_path(error));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

Result<> apply_output_rule(const OutputRule& rule, std::vector<GeneratedFile> files,
                           GeneratedOutput& output) {
  for (GeneratedFile& file : files) {
    switch (rule.kind) {
      case OutputRule::Kind::Directory:
      case OutputRule::Kind::Artifacts:
        TRY(add_file_change(rule, std::move(file), output));
        break;
      case OutputRule::Kind::InPlace:
        output.file_changes.emplace_back(std::move(file.original_path),
                                         std::move(file.original_content), std::move(file.content));
        break;
      case OutputRule::Kind::Stdout:
        output.stdout_files.push_back(std::move(file));
        break;
      case OutputRule::Kind::None:
        break;
    }
  }
  return {};
}

}  // namespace crdsmith::generators
