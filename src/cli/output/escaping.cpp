#include "cli/output/escaping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"

namespace crdsmith::cli {
namespace {

// GitHub Actions and Azure Pipelines interpret "##[" and "##vso[" anywhere in a line.
std::string escape_log_commands(std::string text, const std::string& escaped_hash) {
  if (!text.contains("##")) return text;
  return replace_all(replace_all(text, "##[", "#" + escaped_hash + "["), "##vso[",
                     "#" + escaped_hash + "vso[");
}

// Matches DEL, C1 controls, Unicode line separators and bidirectional formatting characters.
bool is_control_character(char32_t c) {
  return (c >= 0x7F && c <= 0x9F) || c == 0x61C || c == 0x200E || c == 0x200F ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

std::string escape_text(std::string_view text) {
  // The debug format escapes quotes and backslashes too, which need no escaping here.
  const std::string quoted = fmt::format("{:?}", text);
  std::string escaped;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    escaped += quoted[i];
  }
  // GitHub Actions interprets a line that starts with "::" as a workflow command, and callers often
  // append a colon to the escaped text.
  if (const std::string_view trimmed = strip_whitespace(escaped);
      trimmed.starts_with("::") || trimmed == ":")
    escaped.replace(escaped.find(':'), 1, "\\x3a");
  return escape_log_commands(std::move(escaped), "\\x23");
}

std::string escape_json_text(std::string json) {
  if (std::ranges::any_of(json, [](unsigned char c) { return c > '~'; })) {
    std::u32string escaped;
    for (const char32_t c : to_code_points(json)) {
      escaped += is_control_character(c)
                     ? to_code_points(fmt::format("\\u{:04x}", std::uint32_t{c}))
                     : std::u32string(1, c);
    }
    json = to_utf8(escaped);
  }
  return escape_log_commands(std::move(json), "\\u0023");
}

}  // namespace crdsmith::cli
