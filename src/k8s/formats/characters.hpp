#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Locale-independent character classes and quoting that match Go's, and parsing primitives.
namespace crdsmith::formats {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_letter(char c) { return is_lower(c) || is_upper(c); }
constexpr bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
constexpr bool is_hex(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
// Matches \s of a regular expression.
constexpr bool is_space(char c) { return std::string_view(" \t\n\f\r").contains(c); }

// Returns true if `text` consists of one or more digits.
inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

// The consume_ functions remove what they match from the start of `text`.
inline bool consume_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}
template <class Predicate>
std::string_view consume_matching_prefix(std::string_view& text, Predicate predicate) {
  const std::string_view front(text.begin(), std::ranges::find_if_not(text, predicate));
  text.remove_prefix(front.size());
  return front;
}

// Returns the text before and after the first `separator`, or {text, ""} if there is none.
inline std::pair<std::string_view, std::string_view> split_text_at_first_separator(
    std::string_view text, char separator) {
  const std::size_t offset = std::min(text.find(separator), text.size());
  return {text.substr(0, offset), text.substr(std::min(offset + 1, text.size()))};
}

// Splits `text` at each `separator`, including empty parts in the result.
std::vector<std::string_view> split_text_with_empty_parts(std::string_view text, char separator);

// Returns the byte length of the first UTF-8 character of `text`, or 0 if it is invalid.
std::size_t get_character_length(std::string_view text);
bool is_utf8(std::string_view text);

// Returns the letter of the backslash escape for `c`, or 0 if there is none.
char get_escape_letter(char c);
// Quotes `text` as Go's %q does.
std::string quote_go_string(std::string_view text);

}  // namespace crdsmith::formats
