#include "input/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/byte_encoding.hpp"
#include "base/size_limit.hpp"
#include "base/text_file.hpp"
#include "encoding/line_scan.hpp"
#include "input/documents.hpp"

namespace crdsmith {

Result<InputFile> InputFile::open(const std::string& path) {
  InputFile input;
  input.name_ = get_input_name(path);
  input.file_ =
      FileDescriptor(path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input.file_) return input.make_read_error();
  input.is_seekable_ = lseek(input.file_.get_fd(), 0, SEEK_CUR) == 0;
  while (!input.is_at_end_ && input.undecoded_.size() < kByteOrderMark.size())
    input.is_at_end_ = TRY(input.read_bytes(input.undecoded_, std::nullopt)) == 0;
  input.byte_order_mark_ = get_byte_order_mark(input.undecoded_);
  input.undecoded_.erase(0, input.byte_order_mark_.size());
  if (is_utf16(input.byte_order_mark_)) input.is_seekable_ = false;
  return input;
}

Result<bool> InputFile::read_block(std::size_t offset, std::string& text) {
  if (offset < length_) {
    if (!spool_) return TRY(read_bytes(text, offset)) > 0;
    text += TRY(spool_->read_range(offset - spool_offset_, kReadBytes));
    return true;
  }
  if (is_at_end_ && undecoded_.empty()) return false;
  if (retain_count_ == 0 && !is_at_end_) spool_.reset();
  const std::size_t size = text.size();
  if (!TRY(append_next_block(text))) return false;
  length_ += text.size() - size;
  if (spool_) TRY(spool_->append_bytes(std::string_view(text).substr(size)));
  return true;
}

Result<> InputFile::retain_text_from_offset(std::size_t offset, std::string_view known_text) {
  if (!is_at_end_) ++retain_count_;
  if (is_seekable_ || spool_) return {};
  spool_offset_ = offset;
  return spool_.emplace().append_bytes(known_text);
}

void InputFile::release_retained_text() {
  if (!is_at_end_) --retain_count_;
}

std::unexpected<Error> InputFile::make_read_error() const {
  return make_bad_input_error(fmt::format("{}: {}", name_, format_errno()));
}

Result<std::size_t> InputFile::read_bytes(std::string& bytes,
                                          std::optional<std::size_t> offset) const {
  const std::size_t size = bytes.size();
  ssize_t count = 0;
  bytes.resize_and_overwrite(size + kReadBytes, [&](char* data, std::size_t) {
    count = TEMP_FAILURE_RETRY(offset ? pread(file_.get_fd(), data + size,
                                              std::min(kReadBytes, length_ - *offset),
                                              static_cast<off_t>(byte_order_mark_.size() + *offset))
                                      : ::read(file_.get_fd(), data + size, kReadBytes));
    return size + std::max<ssize_t>(count, 0);
  });
  if (count < 0) return make_read_error();
  return count;
}

Result<bool> InputFile::append_next_block(std::string& text) {
  if (is_utf16(byte_order_mark_)) {
    if (!is_at_end_) is_at_end_ = TRY(read_bytes(undecoded_, std::nullopt)) == 0;
    TRY(decode_utf16(text));
    return true;
  }
  if (undecoded_.empty()) {
    is_at_end_ = TRY(read_bytes(text, std::nullopt)) == 0;
    return !is_at_end_;
  }
  text += std::exchange(undecoded_, {});
  return true;
}

Result<> InputFile::decode_utf16(std::string& text) {
  const std::size_t length =
      is_at_end_ ? undecoded_.size() : count_complete_utf16_bytes(undecoded_, byte_order_mark_);
  text += TRY(decode_text(std::string(byte_order_mark_).append(undecoded_, 0, length), name_));
  undecoded_.erase(0, length);
  return {};
}

Result<bool> InputWindow::read_next_block() {
  reserve_read_buffer(text);
  return file->read_block(offset + text.size(), text);
}

std::string InputWindow::take_prefix(std::size_t length) {
  std::string taken = std::exchange(text, text.substr(length));
  taken.resize(length);
  offset += length;
  const std::size_t last_line = taken.rfind('\n') + 1;
  position.line += count_lines(taken);
  position.column = (last_line == 0 ? position.column : 1) + (length - last_line);
  return taken;
}

}  // namespace crdsmith
