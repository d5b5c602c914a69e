#include "encoding/helm/named_templates.hpp"

#include <ranges>

#include "base/process.hpp"
#include "base/text_file.hpp"

namespace crdsmith {
namespace {

// Bounds the recursion through symbolic links.
constexpr std::size_t kMaxSubchartDepth = 8;

bool is_chart_directory(const std::filesystem::path& directory) {
  std::error_code error;
  return exists(directory / "Chart.yaml", error);
}

}  // namespace

std::filesystem::path find_chart_directory(const std::filesystem::path& file) {
  std::error_code error;
  for (auto directory = std::filesystem::absolute(file, error).lexically_normal().parent_path();
       directory.has_relative_path(); directory = directory.parent_path()) {
    if (directory.filename() == "templates" && is_chart_directory(directory.parent_path()))
      return directory.parent_path();
  }
  return {};
}

NamedTemplates::NamedTemplates(std::filesystem::path directory) {
  while (directory.parent_path().filename() == "charts" &&
         is_chart_directory(directory.parent_path().parent_path()))
    directory = directory.parent_path().parent_path();
  if (!directory.empty()) add_chart(directory, 0);
}

void NamedTemplates::add_chart(const std::filesystem::path& directory, std::size_t depth) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(directory / "templates", error);
       !error && entry != std::default_sentinel; entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored))
      add_file(read_text(entry->path()).value_or(""), entry->path());
  }
  if (depth == kMaxSubchartDepth) return;
  for (std::filesystem::directory_iterator entry(directory / "charts", error);
       !error && entry != std::default_sentinel; entry.increment(error)) {
    if (is_chart_directory(entry->path())) add_chart(entry->path(), depth + 1);
    if (entry->path().extension() == ".tgz") add_archive(entry->path());
  }
}

// Reads only the files whose name starts with an underscore, which Helm reserves for partials.
void NamedTemplates::add_archive(const std::filesystem::path& archive) {
  const auto listing = capture_output({.arguments = {"tar", "-tzf", archive}});
  if (!listing || listing->exit_code != 0) return;
  Command extract{.arguments = {"tar", "-xzOf", archive, "--"}};
  const std::size_t option_count = extract.arguments.size();
  for (std::string& name : split_nonempty_parts(listing->output, '\n')) {
    if (name.contains("/templates/") && std::filesystem::path(name).filename().native()[0] == '_')
      extract.arguments.push_back(std::move(name));
  }
  if (extract.arguments.size() == option_count) return;
  if (auto partials = capture_output(std::move(extract)); partials && partials->exit_code == 0)
    add_file(std::move(partials->output), archive);
}

void NamedTemplates::add_file(std::string text, const std::filesystem::path& path) {
  if (!text.contains("define") && !text.contains("block")) return;
  File& file = files_.emplace_back(std::move(text));
  file.syntax = TemplateSyntax(file.text);
  file.is_partial = path.extension() != ".yaml" && path.extension() != ".yml";
  for (const TemplateAction& action : file.syntax.get_all_actions()) {
    if (action.keyword != "define" && action.keyword != "block") continue;
    if (const auto name = parse_string_literal(split_pipeline(action.pipeline).front().front()))
      definitions_.emplace(*name, Definition{&file, action.block});
  }
}

std::vector<NamedTemplates::Definition> NamedTemplates::find_definitions(
    std::string_view name) const {
  const auto [first, last] = definitions_.equal_range(name);
  return {std::from_range, std::ranges::subrange(first, last) | std::views::values};
}

}  // namespace crdsmith
