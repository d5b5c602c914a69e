#include "cel/check/suggestions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <tuple>

namespace crdsmith::cel {
namespace {

// Returns the edit distance between `name` and `declared`, counting a transposition as one edit.
// Returns `std::nullopt` if the edit count for a prefix of `name` exceeds a third of the length of
// the longer argument.
std::optional<std::size_t> compute_typo_distance(std::string_view name, std::string_view declared) {
  const std::size_t max_prefix_distance = std::max(name.size(), declared.size()) / 3;
  std::vector<std::size_t> previous;
  std::vector<std::size_t> current(declared.size() + 1);
  for (std::size_t column = 0; column < current.size(); ++column) current[column] = column;
  for (std::size_t row = 0; row < name.size(); ++row) {
    std::vector<std::size_t> next = {row + 1};
    next.reserve(current.size());
    for (std::size_t column = 0; column < declared.size(); ++column) {
      const bool is_transposed = row > 0 && column > 0 && name[row] == declared[column - 1] &&
                                 name[row - 1] == declared[column];
      const std::size_t replacement = (is_transposed ? previous[column - 1] : current[column]) + 1;
      next.push_back(name[row] == declared[column]
                         ? current[column]
                         : std::min({replacement, current[column + 1] + 1, next.back() + 1}));
    }
    if (std::ranges::min(next) > max_prefix_distance) return std::nullopt;
    previous = std::move(current);
    current = std::move(next);
  }
  return current.back();
}

}  // namespace

std::vector<std::string_view> find_similar_names(std::string_view name,
                                                 std::span<const std::string_view> declared_names) {
  if (std::ranges::contains(declared_names, name)) return {name};
  const std::size_t max_distance = name.size() <= 3 ? 1 : std::max<std::size_t>(2, name.size() / 3);
  // A declared name that only has `name` as a prefix sorts after every name within `max_distance`.
  std::set<std::tuple<std::size_t, std::size_t, std::string_view>> ranked_names;
  for (const std::string_view declared : declared_names) {
    if (declared.contains('.') != name.contains('.') || name.size() > 2 * declared.size() + 2)
      continue;
    const std::size_t distance = compute_typo_distance(name, declared).value_or(max_distance + 1);
    if (distance <= max_distance || (name.size() > 1 && declared.starts_with(name)))
      ranked_names.emplace(std::min(distance, max_distance + 1), declared.size(), declared);
  }
  std::vector<std::string_view> similar_names;
  for (const auto& [rank, length, declared] : ranked_names) {
    if (similar_names.size() < 2 && rank == std::get<0>(*ranked_names.begin()))
      similar_names.push_back(declared);
  }
  return similar_names;
}

std::string format_suggestions(std::string_view name,
                               std::span<const std::string_view> similar_names) {
  if (similar_names.empty() || similar_names.front() == name) return {};
  return fmt::format(" (did you mean '{}'?)", fmt::join(similar_names, "' or '"));
}

}  // namespace crdsmith::cel
