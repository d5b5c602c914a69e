#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <utility>

namespace crdsmith {

std::size_t compute_edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, std::size_t{0});
  for (const char character : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (character == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string_view strip_whitespace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string to_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t offset = 0; (offset = text.find(from)) != std::string_view::npos;
       text.remove_prefix(offset + from.size())) {
    replaced.append(text.substr(0, offset)).append(to);
  }
  return replaced.append(text);
}

std::vector<std::string> split_nonempty_parts(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) {
    if (!part.empty()) parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

std::string join_strings(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string format_count(std::size_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string suggest_name(std::string_view name, std::span<const std::string> candidates,
                         std::string fallback) {
  constexpr std::size_t kDistanceLimit = 4;
  std::size_t best_distance = std::min(kDistanceLimit, (name.size() / 2) + 1);
  for (const std::string& candidate : candidates) {
    // A plural resource name without its group matches the full CRD name PLURAL.GROUP.
    const bool is_stem = candidate.starts_with(name) && candidate[name.size()] == '.';
    if (!is_stem &&
        std::cmp_greater_equal(std::abs(std::ssize(name) - std::ssize(candidate)), best_distance))
      continue;
    const std::size_t distance = is_stem ? 1 : compute_edit_distance(name, candidate);
    if (distance < best_distance) {
      best_distance = distance;
      fallback = fmt::format("did you mean {}?", candidate);
    }
  }
  return fallback;
}

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace crdsmith
