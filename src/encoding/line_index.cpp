#include "encoding/line_index.hpp"

#include <algorithm>

namespace crdsmith {

std::size_t get_line_break_size(std::string_view text) {
  if (text.starts_with("\r\n") || text.starts_with("\u0085")) return 2;
  if (text.starts_with('\n') || text.starts_with('\r')) return 1;
  return text.starts_with("\u2028") || text.starts_with("\u2029") ? 3 : 0;
}

LineIndex::LineIndex(std::string_view text, LineBreaks breaks) {
  const bool has_rare_breaks =
      breaks == LineBreaks::Yaml && (text.contains('\r') || text.contains("\u0085") ||
                                     text.contains("\u2028") || text.contains("\u2029"));
  if (has_rare_breaks) {
    for (std::size_t offset = 0;
         (offset = text.find_first_of("\n\r\xC2\xE2", offset)) != text.npos;) {
      const std::size_t size = get_line_break_size(text.substr(offset));
      if (size > 0) ends_.push_back(offset);
      offset += std::max<std::size_t>(size, 1);
      if (size > 0) starts_.push_back(offset);
    }
  } else {
    for (std::size_t offset = 0; (offset = text.find('\n', offset)) != text.npos;) {
      ends_.push_back(offset > 0 && text[offset - 1] == '\r' ? offset - 1 : offset);
      starts_.push_back(++offset);
    }
  }
  ends_.push_back(text.size());
}

std::size_t LineIndex::get_line_number(std::size_t offset) const {
  return std::ranges::upper_bound(starts_, offset) - starts_.begin();
}

std::size_t LineIndex::get_line_end(std::size_t offset) const {
  return std::max(offset, ends_[get_line_number(offset) - 1]);
}

std::size_t LineIndex::get_next_line_start(std::size_t offset) const {
  const std::size_t next = get_line_number(offset);
  return next < starts_.size() ? starts_[next] : ends_.back();
}

}  // namespace crdsmith
