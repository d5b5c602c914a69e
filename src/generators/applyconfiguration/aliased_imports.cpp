#include "generators/applyconfiguration/aliased_imports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "golang/syntax/scanner.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {

std::string AliasedImports::qualify_name(std::string_view path, std::string_view name) {
  if (path.empty() || path == local_path_) return std::string(name);
  auto found = aliases_.find(path);
  if (found == aliases_.end()) found = aliases_.emplace(path, choose_alias(path)).first;
  return fmt::format("{}.{}", found->second, name);
}

std::string AliasedImports::choose_alias(std::string_view path) const {
  const auto is_available = [&](const std::string& alias) {
    return !alias.empty() && !formats::is_digit(alias.front()) &&
           alias != get_last_path_element(local_path_) &&
           !std::ranges::contains(std::views::values(aliases_), alias);
  };
  std::string suffix;
  for (const std::string_view element :
       formats::split_text_with_empty_parts(path, '/') | std::views::reverse) {
    suffix.insert(0, element);
    std::erase_if(suffix, [](char c) { return !formats::is_alphanumeric(c); });
    std::string alias = golang::is_keyword(suffix) ? "_" + suffix : suffix;
    if (is_available(alias)) return alias;
  }
  while (!is_available(suffix)) suffix.insert(0, "_");
  return suffix;
}

std::string AliasedImports::format_declaration() const {
  if (aliases_.empty()) return {};
  std::string standard_group;
  std::string module_group;
  for (const auto& [path, alias] : aliases_) {
    const bool has_domain = formats::split_text_at_first_separator(path, '/').first.contains('.');
    (has_domain ? module_group : standard_group) += fmt::format("\t{} \"{}\"\n", alias, path);
  }
  return fmt::format("\nimport (\n{}{}{})\n", standard_group,
                     standard_group.empty() || module_group.empty() ? "" : "\n", module_group);
}

std::string_view get_last_path_element(std::string_view import_path) {
  return import_path.substr(import_path.rfind('/') + 1);
}

}  // namespace crdsmith::generators
