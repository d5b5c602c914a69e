#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace crdsmith::http {

// The transport of an HTTP connection.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Returns the number of bytes read, which is zero at the end of the stream or after an error.
  virtual std::size_t read(std::span<char> bytes) = 0;
  virtual bool write(std::string_view bytes) = 0;
};

}  // namespace crdsmith::http
