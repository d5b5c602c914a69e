#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/helm/template_syntax.hpp"

namespace crdsmith {

// Returns the directory of the chart that has `file` below its templates directory, or an empty
// path.
std::filesystem::path find_chart_directory(const std::filesystem::path& file);

// The templates that a Helm chart declares with `define` or `block`.
class NamedTemplates {
 public:
  struct File {
    std::string text;
    TemplateSyntax syntax;
    bool is_partial = false;  // True unless the file has a manifest extension.
  };
  struct Definition {
    const File* file = nullptr;
    std::size_t block = 0;  // An index into `TemplateSyntax::get_blocks()`.
  };

  // Reads the chart in `directory`, its parent charts and all their dependencies, which share one
  // namespace. Runs `tar` for a packaged dependency. The templates of an unreadable file are
  // undefined, as are all templates if `directory` is empty.
  explicit NamedTemplates(std::filesystem::path directory = {});
  NamedTemplates(const NamedTemplates&) = delete;
  NamedTemplates& operator=(const NamedTemplates&) = delete;

  std::vector<Definition> find_definitions(std::string_view name) const;

 private:
  void add_chart(const std::filesystem::path& directory, std::size_t depth);
  void add_archive(const std::filesystem::path& archive);
  void add_file(std::string text, const std::filesystem::path& path);

  std::deque<File> files_;
  std::multimap<std::string, Definition, std::less<>> definitions_;
};

}  // namespace crdsmith
