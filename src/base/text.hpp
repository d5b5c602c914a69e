#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crdsmith {

std::string_view strip_whitespace(std::string_view text);
std::string to_lowercase(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Returns the non-empty substrings of `text` between occurrences of `separator`.
std::vector<std::string> split_nonempty_parts(std::string_view text, char separator);
std::string join_strings(std::span<const std::string> parts, std::string_view separator = ", ");

// Returns "1 object" or "2 objects". An empty `plural` means `noun` plus "s".
std::string format_count(std::size_t count, std::string_view noun, std::string_view plural = {});

// Returns the Levenshtein distance between `from` and `to`.
std::size_t compute_edit_distance(std::string_view from, std::string_view to);

// Returns "did you mean X?" for the candidate most similar to `name`, or `fallback` if none is
// similar.
std::string suggest_name(std::string_view name, std::span<const std::string> candidates,
                         std::string fallback = {});

// Returns an empty string if the environment variable `name` is not set.
std::string get_environment_variable(const char* name);

// Returns `std::nullopt` unless all of `text` is a number in the range of `Number`.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace crdsmith
