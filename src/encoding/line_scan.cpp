#include "encoding/line_scan.hpp"

#include <algorithm>

namespace crdsmith {
namespace {

constexpr std::size_t kScanBlockSize = 128;

std::uint8_t to_bit(bool condition) { return condition ? 1 : 0; }

}  // namespace

std::uint32_t count_lines(std::string_view text) {
  std::uint32_t lines = 0;
  for (; text.size() >= kScanBlockSize; text.remove_prefix(kScanBlockSize)) {
    std::uint8_t block_line_count = 0;
    for (std::size_t i = 0; i < kScanBlockSize; ++i) block_line_count += to_bit(text[i] == '\n');
    lines += block_line_count;
  }
  return lines + std::ranges::count(text, '\n');
}

std::size_t find_next_line_within_indent(std::string_view text, std::size_t from,
                                         std::size_t indent) {
  const auto precedes_shallow_line = [indent](const char* pointer) -> std::uint8_t {
    return to_bit(pointer[0] == '\n') &
           (to_bit(pointer[1] != ' ') | to_bit(pointer[1 + indent] != ' '));
  };
  for (; from + kScanBlockSize + indent < text.size(); from += kScanBlockSize) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < kScanBlockSize; ++i)
      found |= precedes_shallow_line(&text[from] + i);
    if (found != 0) break;
  }
  for (; (from = text.find('\n', from)) != std::string_view::npos; ++from) {
    if (from + 1 + indent >= text.size() || precedes_shallow_line(&text[from]) != 0)
      return from + 1;
  }
  return text.size();
}

std::size_t find_previous_document_start(std::string_view text, std::size_t from,
                                         std::size_t before) {
  const auto is_document_start = [](const char* pointer) -> std::uint8_t {
    return to_bit(pointer[-1] == '\n') &
           (to_bit(pointer[0] == '{') | (to_bit(pointer[0] == '-') & to_bit(pointer[1] == '-')));
  };
  if (text.empty()) return 0;
  for (before = std::min(before, text.size() - 1); before > from + kScanBlockSize;
       before -= kScanBlockSize) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < kScanBlockSize; ++i)
      found |= is_document_start(&text[before - kScanBlockSize] + i);
    if (found != 0) break;
  }
  while (before > from + 1) {
    if (is_document_start(&text[--before]) != 0) return before;
  }
  return 0;
}

}  // namespace crdsmith
