#include "golang/modules/mod_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "golang/syntax/literals.hpp"

namespace crdsmith::golang {
namespace {

std::vector<std::string> tokenize_line(std::string_view line) {
  std::vector<std::string> tokens;
  for (line = strip_whitespace(line); !line.empty() && !line.starts_with("//");
       line = strip_whitespace(line)) {
    std::size_t length = std::min({line.find_first_of(" \t()"), line.find("//"), line.size()});
    if (line.front() == '"' || line.front() == '`') length = get_literal_length(line);
    const std::string_view token = line.substr(0, std::max<std::size_t>(length, 1));
    tokens.emplace_back(token);
    line.remove_prefix(token.size());
  }
  return tokens;
}

// Returns false if the directive is malformed. Ignores directives that do not affect module
// resolution.
bool add_directive(ModFile& mod, const std::string& verb, const std::vector<std::string>& tokens) {
  const auto resolve_path = [&](const std::string& relative) {
    return (mod.directory / relative).lexically_normal();
  };
  if (verb == "module" || verb == "go" || verb == "use") {
    if (tokens.size() != 1) return false;
    if (verb == "use") mod.use_directories.push_back(resolve_path(tokens[0]));
    if (verb != "use") (verb == "go" ? mod.go_version : mod.module_path) = tokens[0];
  } else if (verb == "ignore") {
    mod.ignored_paths.append_range(tokens);
  } else if (verb == "require" || verb == "exclude") {
    if (tokens.size() != 2) return false;
    if (verb == "require") mod.requirements.emplace_back(tokens[0], tokens[1]);
    if (verb == "exclude") mod.exclusions.emplace(tokens[0], tokens[1]);
  } else if (verb == "replace") {
    const auto arrow = std::ranges::find(tokens, "=>");
    const auto left = arrow - tokens.begin();
    const auto right = tokens.end() - arrow - 1;
    if (left < 1 || left > 2 || right < 1 || right > 2) return false;
    mod.replacements[{tokens[0], left == 2 ? tokens[1] : ""}] =
        right == 2 ? ModuleVersion{arrow[1], arrow[2]}
                   : ModuleVersion{resolve_path(arrow[1]).string(), ""};
  }
  return true;
}

// Returns sort keys for the identifiers of `text`. Numeric identifiers sort first, by value.
auto make_identifier_keys(std::string_view text) {
  std::vector<std::tuple<bool, std::size_t, std::string>> keys;
  for (std::string& part : split_nonempty_parts(text, '.')) {
    const bool is_alphanumeric = part.find_first_not_of("0123456789") != std::string::npos;
    const std::size_t digit_count = is_alphanumeric ? 0 : part.size();
    keys.emplace_back(is_alphanumeric, digit_count, std::move(part));
  }
  return keys;
}

}  // namespace

Result<ModFile> ModFile::parse_file(const std::filesystem::path& file) {
  const std::string text = TRY(read_text(file));
  ModFile mod{.directory = file.parent_path()};
  std::string block;
  for (int line_number = 0; const auto line : std::views::split(text, '\n')) {
    ++line_number;
    std::vector<std::string> tokens = tokenize_line(std::string_view(line));
    if (tokens.empty()) continue;
    if (tokens.back() == "(" || tokens.back() == ")") {
      block = tokens.back() == "(" ? tokens.front() : "";
      continue;
    }
    // Unquote after the check for parentheses, because a quoted parenthesis does not delimit a
    // block.
    for (std::string& token : tokens) token = unquote_string(token).value_or(token);
    const std::string verb = block.empty() ? tokens.front() : block;
    if (block.empty()) tokens.erase(tokens.begin());
    if (!add_directive(mod, verb, tokens)) {
      return make_bad_input_error(
          fmt::format("{}:{}: this {} directive is malformed", file.string(), line_number, verb),
          "run go mod tidy for details");
    }
  }
  return mod;
}

bool ModFile::has_pruned_graph() const { return !is_older_version(go_version, "1.17"); }

bool is_older_version(std::string_view first, std::string_view second) {
  const auto make_sort_key = [](std::string_view version) {
    version = version.substr(0, version.find('+'));
    if (version.starts_with('v')) version.remove_prefix(1);
    const std::size_t dash = std::min(version.find('-'), version.size());
    return std::tuple(make_identifier_keys(version.substr(0, dash)), dash == version.size(),
                      make_identifier_keys(version.substr(std::min(dash + 1, version.size()))));
  };
  return make_sort_key(first) < make_sort_key(second);
}

}  // namespace crdsmith::golang
