#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"

namespace crdsmith {

// An append-only byte buffer that spills from memory to an unlinked temporary file.
class Spool {
 public:
  std::size_t size() const { return file_size_ + pending_.size(); }
  Result<> append_bytes(std::string_view bytes);

  // Returns fewer than `count` bytes at the end of the buffer. Concurrent reads are safe.
  Result<std::string> read_range(std::size_t offset, std::size_t count) const;
  Result<> for_each_chunk(const std::function<Result<>(std::string_view)>& visit) const;

 private:
  FileDescriptor file_;
  std::size_t file_size_ = 0;
  std::string pending_;
};

}  // namespace crdsmith
