#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/spool.hpp"
#include "value/value.hpp"

namespace crdsmith {

// A file or standard input as UTF-8 without a byte order mark. Offsets count bytes of that text. It
// is read sequentially and only once, except for the part that is retained.
class InputFile {
 public:
  // `path` is "-" for standard input.
  static Result<InputFile> open(const std::string& path);

  const std::string& get_name() const { return name_; }

  // Appends a block of the text at `offset` to `text`. Returns false at the end of the input.
  // Threads may read a retained input concurrently after its end has been reached.
  Result<bool> read_block(std::size_t offset, std::string& text);

  // Makes the text that starts at `offset` readable again. `known_text` is the text already read
  // from `offset`. A regular UTF-8 file is reread; any other input is copied to a Spool.
  Result<> retain_text_from_offset(std::size_t offset, std::string_view known_text);
  // Reverses one `retain_text_from_offset`. The retained text stays readable until a read passes
  // its end.
  void release_retained_text();

 private:
  std::unexpected<Error> make_read_error() const;
  // Appends up to kReadBytes to `bytes`. Rereads from `offset` if it is set, and otherwise reads
  // new input.
  Result<std::size_t> read_bytes(std::string& bytes, std::optional<std::size_t> offset) const;
  Result<bool> append_next_block(std::string& text);
  Result<> decode_utf16(std::string& text);

  FileDescriptor file_;
  std::string name_;
  std::string_view byte_order_mark_;
  std::string undecoded_;   // Bytes that were read and not yet returned.
  std::size_t length_ = 0;  // The length of the text that `append_next_block` has returned.
  bool is_at_end_ = false;
  bool is_seekable_ = false;
  // Constant after the end of the input is reached, when threads may read concurrently.
  std::size_t retain_count_ = 0;
  std::optional<Spool> spool_;  // The text from `spool_offset_` up to `length_`.
  std::size_t spool_offset_ = 0;
};

// The part of an InputFile that is in memory.
struct InputWindow {
  // Appends a block to `text`. Returns false at the end of the input.
  Result<bool> read_next_block();
  // Removes the first `length` bytes of `text`, and returns them.
  std::string take_prefix(std::size_t length);

  InputFile* file = nullptr;
  std::string text;
  std::size_t offset = 0;  // The file offset of the start of `text`.
  Position position{1, 1};
};

}  // namespace crdsmith
