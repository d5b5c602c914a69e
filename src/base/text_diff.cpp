#include "base/text_diff.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith {
namespace {

// The search stores about kMaxEditCount^2 / 2 indices.
constexpr std::size_t kMaxEditCount = 3000;
constexpr std::size_t kContextLines = 3;

// Row d contains, for each number of deletions among d edits, the maximum index reached in the old
// sequence.
using FrontierTable = std::vector<std::vector<std::size_t>>;

bool is_last_edit_deletion(const FrontierTable& frontiers, std::size_t edit_count,
                           std::size_t deletion_count) {
  const auto& previous = frontiers[edit_count - 1];
  return deletion_count == edit_count ||
         (deletion_count > 0 && previous[deletion_count - 1] >= previous[deletion_count]);
}

std::vector<Hunk> backtrack_hunks(const FrontierTable& frontiers, std::size_t deletion_count) {
  std::vector<Hunk> hunks;
  for (std::size_t edit_count = frontiers.size() - 1; edit_count > 0; --edit_count) {
    const bool is_deletion = is_last_edit_deletion(frontiers, edit_count, deletion_count);
    deletion_count -= is_deletion ? 1 : 0;
    const std::size_t old_index = frontiers[edit_count - 1][deletion_count];
    const std::size_t new_index = old_index + (edit_count - 1) - (2 * deletion_count);
    Hunk hunk{old_index, old_index + (is_deletion ? 1 : 0), new_index,
              new_index + (is_deletion ? 0 : 1)};
    if (!hunks.empty() && hunks.back().old_begin == hunk.old_end &&
        hunks.back().new_begin == hunk.new_end) {
      hunks.back().old_begin = hunk.old_begin;
      hunks.back().new_begin = hunk.new_begin;
    } else {
      hunks.push_back(hunk);
    }
  }
  std::ranges::reverse(hunks);
  return hunks;
}

std::vector<std::string_view> split_lines_with_ends(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

}  // namespace

std::vector<Hunk> compute_hunks(std::size_t old_size, std::size_t new_size,
                                const std::function<bool(std::size_t, std::size_t)>& is_equal) {
  FrontierTable frontiers;
  for (std::size_t edit_count = 0; edit_count <= kMaxEditCount; ++edit_count) {
    frontiers.emplace_back(edit_count + 1);
    for (std::size_t deletion_count = 0; deletion_count <= edit_count; ++deletion_count) {
      std::size_t old_index = 0;
      if (edit_count > 0) {
        old_index = is_last_edit_deletion(frontiers, edit_count, deletion_count)
                        ? frontiers[edit_count - 1][deletion_count - 1] + 1
                        : frontiers[edit_count - 1][deletion_count];
      }
      std::size_t new_index = old_index + edit_count - (2 * deletion_count);
      for (; old_index < old_size && new_index < new_size && is_equal(old_index, new_index);
           ++new_index)
        ++old_index;
      frontiers[edit_count][deletion_count] = old_index;
      if (old_index == old_size && new_index == new_size)
        return backtrack_hunks(frontiers, deletion_count);
    }
  }
  return {{0, old_size, 0, new_size}};
}

std::string format_unified_diff(std::string_view name, std::string_view old_text,
                                std::string_view new_text) {
  if (old_text == new_text) return {};
  const auto old_lines = split_lines_with_ends(old_text);
  const auto new_lines = split_lines_with_ends(new_text);
  const auto hunks =
      compute_hunks(old_lines.size(), new_lines.size(),
                    [&](std::size_t i, std::size_t j) { return old_lines[i] == new_lines[j]; });
  std::string text = fmt::format("--- {0}\n+++ {0}\n", name);
  const auto append_lines = [&](char sign, const auto& lines, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      text.append(1, sign).append(lines[i]);
      if (!text.ends_with('\n')) text += "\n\\ No newline at end of file\n";
    }
  };
  const auto format_range = [](std::size_t begin, std::size_t end) {
    return fmt::format("{},{}", end > begin ? begin + 1 : begin, end - begin);
  };
  for (auto first = hunks.begin(); first != hunks.end();) {
    auto last = first;
    while (last + 1 != hunks.end() && last[1].old_begin - last->old_end <= 2 * kContextLines)
      ++last;
    const std::size_t leading_count = std::min(kContextLines, first->old_begin);
    const std::size_t trailing_count = std::min(kContextLines, old_lines.size() - last->old_end);
    text +=
        fmt::format("@@ -{} +{} @@\n",
                    format_range(first->old_begin - leading_count, last->old_end + trailing_count),
                    format_range(first->new_begin - leading_count, last->new_end + trailing_count));
    for (std::size_t index = first->old_begin - leading_count; first <= last;
         index = first++->old_end) {
      append_lines(' ', old_lines, index, first->old_begin);
      append_lines('-', old_lines, first->old_begin, first->old_end);
      append_lines('+', new_lines, first->new_begin, first->new_end);
    }
    append_lines(' ', old_lines, last->old_end, last->old_end + trailing_count);
  }
  return text;
}

}  // namespace crdsmith
