#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/characters.hpp"

// An index is a character offset, and a position is a byte offset.
namespace crdsmith::cel {
namespace {

constexpr auto kNotFound = std::string_view::npos;

// Runs in linear time, which string_view::find does not guarantee.
std::size_t find_substring_forward(std::string_view text, std::string_view part,
                                   std::size_t from = 0) {
  if (part.empty()) return from;
  if (part.size() > text.size() - from) return kNotFound;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

std::size_t get_next_position(std::string_view text, std::size_t position) {
  return position + std::max<std::size_t>(formats::get_character_length(text.substr(position)), 1);
}

// `index` may equal the character count of `text`.
std::size_t to_byte_position(std::string_view text, std::int64_t index) {
  std::size_t position = 0;
  for (; index > 0 && position < text.size(); --index) position = get_next_position(text, position);
  return index == 0 ? position : kNotFound;
}

Datum to_character_index(std::string_view text, std::size_t position) {
  if (position == kNotFound) return Datum::make_int(-1);
  return Datum::make_int(
      static_cast<std::int64_t>(Datum::make_view(text.substr(0, position)).get_cost_size()));
}

Datum make_out_of_range_error(const Datum& index) {
  return Datum::make_error(fmt::format("index out of range: {}", index.get_int()));
}

Datum get_char_at(Arguments a) {
  const std::string_view text = a[0].get_text();
  const std::size_t start = to_byte_position(text, a[1].get_int());
  if (start == kNotFound) return make_out_of_range_error(a[1]);
  return Datum::make_view(text.substr(start, get_next_position(text, start) - start));
}

Datum get_substring(Arguments a) {
  const std::string_view text = a[0].get_text();
  if (a.size() > 2 && a[1].get_int() > a[2].get_int()) {
    return Datum::make_error(
        fmt::format("invalid substring range. start: {}, end: {}", a[1].get_int(), a[2].get_int()));
  }
  const std::size_t start = to_byte_position(text, a[1].get_int());
  if (start == kNotFound) return make_out_of_range_error(a[1]);
  const std::size_t end = a.size() > 2 ? to_byte_position(text, a[2].get_int()) : text.size();
  if (end == kNotFound) return make_out_of_range_error(a[2]);
  return Datum::make_view(text.substr(start, end - start));
}

// Returns the position of the last match that starts at or before `from`.
std::size_t find_substring_backward(std::string_view text, std::string_view part,
                                    std::size_t from) {
  text = text.substr(0, from + part.size());
  if (part.size() > text.size()) return kNotFound;
  const std::size_t found = find_substring_forward(std::string(text.rbegin(), text.rend()),
                                                   std::string(part.rbegin(), part.rend()));
  return found == kNotFound ? kNotFound : text.size() - found - part.size();
}

template <auto find>
Datum find_index_from_offset(Arguments a) {
  const std::string_view text = a[0].get_text();
  const bool is_empty_part = a[1].get_text().empty();
  if (is_empty_part && !is_change_active(k8s::Change::CelEmptySubstringOffset)) return a[2];
  if (a[2].get_int() < 0) return make_out_of_range_error(a[2]);
  const std::size_t from = to_byte_position(text, a[2].get_int());
  if (is_empty_part) return to_character_index(text, std::min(from, text.size()));
  if (from >= text.size() && !is_change_active(k8s::Change::CelOffsetPastEnd))
    return make_out_of_range_error(a[2]);

  return to_character_index(text,
                            from < text.size() ? find(text, a[1].get_text(), from) : kNotFound);
}

Datum find_first_index(Arguments a) {
  return find_index_from_offset<find_substring_forward>(std::array{a[0], a[1], Datum::make_int(0)});
}

Datum find_last_index(Arguments a) {
  if (a[0].get_text().empty() && !a[1].get_text().empty() &&
      !is_change_active(k8s::Change::CelLastIndexInEmptyString))
    return make_out_of_range_error(Datum::make_int(-1));
  return to_character_index(
      a[0].get_text(),
      find_substring_backward(a[0].get_text(), a[1].get_text(), a[0].get_text().size()));
}

// Splits `text` at the first `limit` matches, stopping once the segments exceed kMaxResultBytes. An
// empty `separator` matches before and after each character.
std::vector<Datum> split_text_at_matches(std::string_view text, std::string_view separator,
                                         std::uint64_t limit) {
  limit = std::min<std::uint64_t>(limit, kMaxResultBytes / sizeof(Datum));
  std::vector<Datum> segments;
  std::size_t start = 0;
  for (std::size_t from = 0; segments.size() < limit && from <= text.size();) {
    const std::size_t found = find_substring_forward(text, separator, from);
    if (found == kNotFound) break;
    segments.push_back(Datum::make_view(text.substr(start, found - start)));
    start = found + separator.size();
    from = separator.empty() ? get_next_position(text, found) : start;
  }
  segments.push_back(Datum::make_view(text.substr(start)));
  return segments;
}

bool exceeds_result_size(Arguments segments) { return segments.size_bytes() > kMaxResultBytes; }

// A negative limit means unlimited.
std::uint64_t get_limit_argument(Arguments a, std::size_t index) {
  const bool is_limited = index < a.size() && a[index].get_int() >= 0;
  return is_limited ? a[index].get_uint() : std::numeric_limits<std::int64_t>::max();
}

Datum join_segments(Arguments segments, std::string_view separator) {
  std::string text;
  for (const Datum& segment : segments) {
    if (segment.get_kind() != Kind::String) {
      const Datum shown = segment.is_error() ? segment : to_text(segment);
      return Datum::make_error(fmt::format("join: invalid input: {}", shown.get_text()));
    }
    if (&segment != segments.data()) text += separator;
    text += segment.get_text();
    if (text.size() > kMaxResultBytes) return make_size_limit_error();
  }
  return Datum::make_string(text);
}

Datum replace_substrings(Arguments a) {
  const auto segments =
      split_text_at_matches(a[0].get_text(), a[1].get_text(), get_limit_argument(a, 3));
  if (segments.size() == 1) return a[0];
  return exceeds_result_size(segments) ? make_size_limit_error()
                                       : join_segments(segments, a[2].get_text());
}

Datum split_string(Arguments a) {
  const std::uint64_t limit = get_limit_argument(a, 2);
  if (limit == 0) return Datum::make_list({});
  const bool by_character = a[1].get_text().empty();
  auto segments =
      split_text_at_matches(a[0].get_text(), a[1].get_text(), by_character ? limit : limit - 1);
  if (exceeds_result_size(segments)) return make_size_limit_error();
  if (by_character)
    std::erase_if(segments, [](const Datum& segment) { return segment.get_text().empty(); });
  return Datum::make_list(segments);
}

std::uint64_t get_join_cost(Arguments, const Datum& result) {
  return get_traversal_cost(2 * result.get_cost_size());
}

Datum trim_whitespace(Arguments a) {
  // The characters with Unicode's White_Space property.
  constexpr std::string_view kSpaces =
      " \t\n\v\f\r\u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
      "\u200A\u2028\u2029\u202F\u205F\u3000";
  const std::string_view text = a[0].get_text();
  std::size_t start = text.size();
  std::size_t end = text.size();
  for (std::size_t offset = 0, next = 0; offset < text.size(); offset = next) {
    next = get_next_position(text, offset);
    const std::string_view character = text.substr(offset, next - offset);
    if (kSpaces.contains(character) && formats::is_utf8(character)) continue;
    start = std::min(start, offset);
    end = next;
  }
  return Datum::make_view(text.substr(start, end - start));
}

template <bool (*is_changed)(char)>
Datum convert_ascii_case(Arguments a) {
  std::string text(a[0].get_text());
  for (char& c : text) c = is_changed(c) ? static_cast<char>(c ^ 0x20) : c;
  return Datum::make_string(text);
}

Datum quote_string(Arguments a) {
  std::string quoted = "\"";
  for (const char c : a[0].get_text()) {
    const char letter = formats::get_escape_letter(c);
    if (letter != 0) quoted += '\\';
    quoted += letter != 0 ? letter : c;
  }
  return Datum::make_string(quoted + '"');
}

std::uint64_t get_affix_cost(Arguments a, const Datum&) {
  return get_core_traversal_cost(
      a[is_change_active(k8s::Change::CelAffixCost) ? 1 : 0].get_cost_size());
}

constexpr Overload kStringOverloads[] = {
    {"<string>.contains(string) -> bool",
     [](Arguments a) {
       return Datum::make_bool(find_substring_forward(a[0].get_text(), a[1].get_text()) !=
                               kNotFound);
     },
     [](Arguments a, const Datum&) {
       return get_core_traversal_cost(a[0].get_cost_size()) *
              get_core_traversal_cost(a[1].get_cost_size());
     }},
    {"<string>.startsWith(string) -> bool",
     [](Arguments a) { return Datum::make_bool(a[0].get_text().starts_with(a[1].get_text())); },
     get_affix_cost},
    {"<string>.endsWith(string) -> bool",
     [](Arguments a) { return Datum::make_bool(a[0].get_text().ends_with(a[1].get_text())); },
     get_affix_cost},

    {"<string>.charAt(int) -> string", get_char_at},
    {"<string>.substring(int) -> string", get_substring, get_one_pass_cost},
    {"<string>.substring(int, int) -> string", get_substring, get_one_pass_cost},
    {"<string>.indexOf(string) -> int", find_first_index, get_deep_pass_cost},
    {"<string>.indexOf(string, int) -> int", find_index_from_offset<find_substring_forward>,
     get_deep_pass_cost},
    {"<string>.lastIndexOf(string) -> int", find_last_index, get_deep_pass_cost},
    {"<string>.lastIndexOf(string, int) -> int", find_index_from_offset<find_substring_backward>,
     get_deep_pass_cost},

    {"<string>.lowerAscii() -> string", convert_ascii_case<formats::is_upper>, get_one_pass_cost},
    {"<string>.upperAscii() -> string", convert_ascii_case<formats::is_lower>, get_one_pass_cost},
    {"<string>.trim() -> string", trim_whitespace, get_one_pass_cost},
    {"strings.quote(string) -> string", quote_string, get_core_pass_cost},

    {"<string>.replace(string, string) -> string", replace_substrings, get_two_pass_cost},
    {"<string>.replace(string, string, int) -> string", replace_substrings, get_two_pass_cost},
    {"<string>.split(string) -> list(string)", split_string, get_two_pass_cost},
    {"<string>.split(string, int) -> list(string)", split_string, get_two_pass_cost},
    {"<list(string)>.join() -> string",
     [](Arguments a) { return join_segments(a[0].get_items(), ""); }, get_join_cost},
    {"<list(string)>.join(string) -> string",
     [](Arguments a) { return join_segments(a[0].get_items(), a[1].get_text()); }, get_join_cost},
};

}  // namespace

Library get_string_library() { return kStringOverloads; }

}  // namespace crdsmith::cel
