#include <algorithm>
#include <array>

#include "cel/check/fields.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::cel {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kEscapes = {
    {{"__", "underscores"}, {".", "dot"}, {"-", "dash"}, {"/", "slash"}}};

}  // namespace

bool is_reserved_word(std::string_view word) {
  static constexpr std::array<std::string_view, 21> kWords = {
      "true",     "false",   "null",      "in",       "as",  "break",  "const",
      "continue", "else",    "for",       "function", "if",  "import", "let",
      "loop",     "package", "namespace", "return",   "var", "void",   "while"};
  return std::ranges::contains(kWords, word);
}

std::optional<std::string> escape_field(std::string_view key) {
  if (key.empty() || formats::is_digit(key[0])) return std::nullopt;
  if (is_reserved_word(key)) return "__" + std::string(key) + "__";
  std::string name;
  while (!key.empty()) {
    const auto escape =
        std::ranges::find_if(kEscapes, [&](auto& it) { return key.starts_with(it.first); });
    if (escape != kEscapes.end()) {
      name.append("__").append(escape->second).append("__");
      key.remove_prefix(escape->first.size());
      continue;
    }
    if (!formats::is_alphanumeric(key[0]) && key[0] != '_') return std::nullopt;
    name += key[0];
    key.remove_prefix(1);
  }
  return name;
}

std::optional<std::string> unescape_field(std::string_view name) {
  std::string key;
  for (std::size_t offset = 0; offset < name.size();) {
    const std::size_t end =
        name.substr(offset).starts_with("__") ? name.find('_', offset + 2) : name.npos;
    if (end == name.npos || end == offset + 2 || !name.substr(end).starts_with("__")) {
      key += name[offset++];
      continue;
    }
    const std::string_view word = name.substr(offset + 2, end - offset - 2);
    const auto escape = std::ranges::find_if(kEscapes, [&](auto& it) { return it.second == word; });
    const bool is_whole = word.size() + 4 == name.size();
    if (escape == kEscapes.end() && !(is_whole && is_reserved_word(word))) return std::nullopt;
    key += escape != kEscapes.end() ? escape->first : word;
    offset = end + 2;
  }
  return key;
}

}  // namespace crdsmith::cel
