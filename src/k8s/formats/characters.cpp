#include "k8s/formats/characters.hpp"

#include <fmt/format.h>

#include <cstdint>

#include "base/byte_encoding.hpp"
#include "k8s/formats/pattern.hpp"

namespace crdsmith::formats {
namespace {

std::string quote_character(std::string_view character) {
  if (character.size() == 1) {
    const char c = character.front();
    if (get_escape_letter(c) != 0) return {'\\', get_escape_letter(c)};
    if (c >= ' ' && c <= '~') return {c};
    return fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  static const Pattern kPrintable = *Pattern::compile(R"([\pL\pM\pN\pP\pS])");
  if (kPrintable.has_match(character)) return std::string(character);
  const std::uint32_t code = to_code_points(character).front();
  return code > 0xFFFF ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
}

}  // namespace

std::vector<std::string_view> split_text_with_empty_parts(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  do {
    parts.push_back(consume_matching_prefix(text, [&](char c) { return c != separator; }));
  } while (consume_prefix(text, {&separator, 1}));
  return parts;
}

std::size_t get_character_length(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.front())) return 1;
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  std::uint32_t code = lead & (0x7FU >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0U) != 0x80) return 0;
    code = code << 6U | (byte & 0x3FU);
  }
  constexpr std::uint32_t kMinCodePoint[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return code < kMinCodePoint[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

bool is_utf8(std::string_view text) {
  while (const std::size_t length = get_character_length(text)) text.remove_prefix(length);
  return text.empty();
}

char get_escape_letter(char c) {
  constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kLetters = "abfnrtv\\\"";
  return kEscaped.contains(c) ? kLetters[kEscaped.find(c)] : '\0';
}

std::string quote_go_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(get_character_length(text), 1);
    quoted += quote_character(text.substr(0, length));
    text.remove_prefix(length);
  }
  return quoted + '"';
}

}  // namespace crdsmith::formats
