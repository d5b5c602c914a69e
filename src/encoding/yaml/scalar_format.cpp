#include "encoding/yaml/scalar_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <span>

#include "base/byte_encoding.hpp"
#include "base/time.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/scalar_resolution.hpp"

namespace crdsmith {
namespace {

// Go's YAML writer also escapes every code point above U+FFFF.
bool needs_escape(char32_t c) {
  return (c < ' ' && c != '\n') || (c >= 0x7F && c < 0xA0) || c == 0x2028 || c == 0x2029 ||
         c == 0xFEFF || c >= 0xFFFE;
}

// GCC at -O2 vectorises only a loop with a constant iteration count.
template <class Predicate>
std::size_t count_matching_bytes(std::string_view text, Predicate is_match) {
  constexpr std::size_t kBlockSize = 16;
  std::size_t count = 0;
  for (; text.size() >= kBlockSize; text.remove_prefix(kBlockSize)) {
    std::uint8_t block_count = 0;
    for (const char c : std::span<const char, kBlockSize>(text.begin(), kBlockSize))
      block_count += static_cast<std::uint8_t>(is_match(c));
    count += block_count;
  }
  return count + std::ranges::count_if(text, is_match);
}

bool has_character_to_escape(std::string_view text) {
  const auto is_special_byte = [](unsigned char c) { return (c < ' ' && c != '\n') || c > '~'; };
  return count_matching_bytes(text, is_special_byte) > 0 &&
         std::ranges::any_of(to_code_points(text), needs_escape);
}

// Searches for `c` first, because `c` occurs much less frequently than a space.
bool contains_space_before(std::string_view text, char c) {
  for (std::size_t offset = 0; (offset = text.find(c, offset + 1)) != std::string_view::npos;) {
    if (text[offset - 1] == ' ') return true;
  }
  return false;
}

bool is_date(std::string_view text) {
  const std::string whole(text);
  std::tm parts{};
  const char* rest = text.find('-') == 4 ? strptime(whole.c_str(), "%Y-%m-%d", &parts) : nullptr;
  if (rest == nullptr || *rest == '\0') return rest != nullptr;
  std::string with_zone = whole + (*rest == ' ' ? "Z" : "");
  with_zone[rest - whole.c_str()] = 'T';
  return std::string_view("Tt ").contains(*rest) && parse_timestamp(with_zone);
}

// YAML 1.1 resolves 1:30 to the base-60 integer 90.
bool is_sexagesimal(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  const auto contains_only = [](std::string_view part, std::string_view allowed) {
    return part.find_first_not_of(allowed) == std::string_view::npos;
  };
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::vector<std::string> parts = split_nonempty_parts(whole, ':');
  return parts.size() > 1 && std::cmp_equal(std::ranges::count(whole, ':') + 1, parts.size()) &&
         parts[0][0] != '_' && contains_only(parts[0], "0123456789_") &&
         contains_only(text.substr(std::min(text.size(), whole.size() + 1)), "0123456789_") &&
         std::all_of(parts.begin() + 1, parts.end(), [](const std::string& part) {
           return part.size() <= 2 && parse_number<unsigned>(part).value_or(60) < 60;
         });
}

bool resolves_to_non_string(std::string_view text) {
  constexpr std::size_t kMaxKeywordLength = 5;
  const bool is_numeric = !text.empty() && std::string_view("+-.0123456789").contains(text.front());
  if (!is_numeric && text.size() > kMaxKeywordLength) return false;
  return !resolve_plain_scalar(text).is_string() ||
         (is_numeric && (is_date(text) || is_sexagesimal(text)));
}

bool contains_indicator(std::string_view text) {
  return std::string_view("#,[]{}&*!|>'\"%@` ").contains(text.front()) || text.starts_with("---") ||
         text.starts_with("...") || text == "-" || text == "?" || text.starts_with("- ") ||
         text.starts_with("? ") || text.ends_with(':') || text.ends_with(' ') ||
         text.contains(": ") || contains_space_before(text, '#');
}

std::string escape_code_point(char32_t c) {
  constexpr std::u32string_view kNamed(U"\0\a\b\t\n\v\f\r\x1B\"\\\x85\u2028\u2029", 14);
  constexpr std::string_view kNames = "0abtnvfre\"\\NLP";
  if (const std::size_t offset = kNamed.find(c); offset != std::u32string_view::npos)
    return {'\\', kNames[offset]};
  const auto number = static_cast<std::uint32_t>(c);
  if (number <= 0xFF) return fmt::format("\\x{:02X}", number);
  return number <= 0xFFFF ? fmt::format("\\u{:04X}", number) : fmt::format("\\U{:08X}", number);
}

// Kubernetes' Go tools convert through JSON, where an integer-valued float becomes an integer if it
// is within the integer range.
std::string format_real(double real) {
  if (real == 0) return "0";
  std::array<char, 32> buffer{};
  const std::string scientific(
      buffer.begin(),
      std::to_chars(buffer.begin(), buffer.end(), real, std::chars_format::scientific).ptr);
  const std::size_t e = scientific.find('e');
  const int exponent = std::stoi(scientific.substr(e + 1));
  if (real == std::trunc(real) && real > -0x1p63 && real < 0x1p64) {
    std::string digits = scientific.substr(0, e);
    std::erase(digits, '.');
    digits.resize(exponent + (std::signbit(real) ? 2 : 1), '0');
    return digits;
  }
  return exponent < -4 || exponent >= 6 ? scientific : to_json(real);
}

}  // namespace

Quoting choose_quoting(std::string_view text) {
  // Fast path: most keys and many values consist of a single word.
  if (std::ranges::all_of(text,
                          [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }))
    return resolves_to_non_string(text) ? Quoting::Double : Quoting::None;
  if (has_character_to_escape(text)) return Quoting::Double;
  if (text.contains('\n')) {
    return text.ends_with(' ') || contains_space_before(text, '\n') ? Quoting::Double
                                                                    : Quoting::Literal;
  }
  if (resolves_to_non_string(text)) return Quoting::Double;
  return contains_indicator(text) ? Quoting::Single : Quoting::None;
}

std::string quote_yaml_string(std::string_view text, char quote_character) {
  if (quote_character == '\'') return "'" + replace_all(text, "'", "''") + "'";
  std::u32string quoted;
  for (const char32_t c : to_code_points(text)) {
    if (needs_escape(c) || c == '\n' || c == '"' || c == '\\') {
      for (const unsigned char byte : escape_code_point(c)) quoted += byte;
    } else {
      quoted += c;
    }
  }
  return '"' + to_utf8(quoted) + '"';
}

std::string format_key(std::string_view key) {
  const Quoting quoting = key == "<<" ? Quoting::Double : choose_quoting(key);
  return quoting == Quoting::None ? std::string(key)
                                  : quote_yaml_string(key, quoting == Quoting::Single ? '\'' : '"');
}

std::size_t count_characters(std::string_view text) {
  return count_matching_bytes(text, [](unsigned char c) { return (c & 0xC0U) != 0x80; });
}

std::string format_non_string_value(const Value& value) {
  return value.type() == Value::Type::Real ? format_real(value.real()) : to_json(value);
}

}  // namespace crdsmith
