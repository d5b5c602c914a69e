#include "golang/syntax/literals.hpp"

#include <cstdint>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::golang {
namespace {

// Decodes and removes the escape sequence at the start of `text`, which begins after the backslash.
std::optional<std::string> consume_escape(std::string_view& text) {
  constexpr std::string_view kEscapeLetters = "abfnrtv\\\"";
  constexpr std::string_view kEscapedCharacters = "\a\b\f\n\r\t\v\\\"";
  const char first = text.front();
  if (const std::size_t offset = kEscapeLetters.find(first); offset != std::string_view::npos) {
    text.remove_prefix(1);
    return std::string(1, kEscapedCharacters[offset]);
  }
  const bool is_octal = !std::string_view("xuU").contains(first);
  const std::size_t length = first == 'U' ? 9 : first == 'u' ? 5 : 3;
  if (text.size() < length) return std::nullopt;
  const auto number = is_octal ? parse_number<std::uint32_t>(text.substr(0, length), 8)
                               : parse_number<std::uint32_t>(text.substr(1, length - 1), 16);
  text.remove_prefix(length);
  if (!number) return std::nullopt;
  return length == 3 ? std::string(1, static_cast<char>(*number))
                     : to_utf8(std::u32string(1, *number));
}

}  // namespace

std::size_t get_literal_length(std::string_view text) {
  const char quote = text.front();
  if (quote == '`') return text.find('`', 1) + 1;
  for (std::size_t offset = 1; offset < text.size() && text[offset] != '\n'; ++offset) {
    if (text[offset] == quote) return offset + 1;
    if (text[offset] == '\\') ++offset;
  }
  return 0;
}

std::optional<std::string> unquote_string(std::string_view literal) {
  if (literal.find_first_of("\"`") != 0 || get_literal_length(literal) != literal.size())
    return std::nullopt;
  std::string_view body = literal.substr(1, literal.size() - 2);
  if (literal.front() == '`') return replace_all(body, "\r", "");
  std::string value;
  for (std::size_t offset = 0; (offset = body.find('\\')) != std::string_view::npos;) {
    value += body.substr(0, offset);
    body.remove_prefix(offset + 1);
    const auto escaped = consume_escape(body);
    if (!escaped) return std::nullopt;
    value += *escaped;
  }
  value += body;
  // Escape sequences can produce any bytes. Go replaces invalid UTF-8 when it serializes a
  // manifest.
  return formats::is_utf8(value) ? value : transcode_text(value, "UTF-8", "UTF-8");
}

std::optional<char32_t> unquote_rune(std::string_view literal) {
  if (literal.size() < 3 || !literal.starts_with('\'')) return std::nullopt;
  std::string_view body = literal.substr(1, literal.size() - 2);
  std::optional<std::string> text(body);
  if (body.size() > 1 && body.starts_with('\\')) {
    body.remove_prefix(1);
    text = body == "'" ? std::string(body) : consume_escape(body);
  }
  if (!text) return std::nullopt;
  // An octal or hexadecimal escape yields one byte, which need not be UTF-8.
  if (text->size() == 1) return static_cast<unsigned char>(text->front());
  const std::u32string code_points = to_code_points(*text);
  return code_points.size() == 1 ? std::optional(code_points.front()) : std::nullopt;
}

std::optional<std::string> find_tag_value(std::string_view tag, std::string_view key) {
  for (tag = strip_whitespace(tag); !tag.empty(); tag = strip_whitespace(tag)) {
    const std::size_t colon = tag.find_first_of(": \"");
    if (colon == std::string_view::npos || !tag.substr(colon).starts_with(":\"")) break;
    const std::string_view literal =
        tag.substr(colon + 1, get_literal_length(tag.substr(colon + 1)));
    if (tag.substr(0, colon) == key) return unquote_string(literal);
    if (literal.empty()) break;
    tag.remove_prefix(colon + 1 + literal.size());
  }
  return std::nullopt;
}

}  // namespace crdsmith::golang
