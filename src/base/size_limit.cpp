#include "base/size_limit.hpp"

#include <fmt/format.h>

#include "base/file.hpp"

namespace crdsmith {

std::unexpected<Error> make_file_size_error(std::string_view name) {
  return make_bad_input_error(
      fmt::format("{}: larger than the limit of {} MiB", name, kMaxFileBytes >> 20U),
      "split it into several files");
}

void reserve_read_buffer(std::string& text) {
  const std::size_t required_capacity = text.size() + kReadBytes;
  if (required_capacity <= text.capacity()) return;
  // Reserved pages use no physical memory until they are written.
  text.reserve(required_capacity > kMaxFileBytes / 8 ? kMaxFileBytes + kReadBytes
                                                     : required_capacity);
}

}  // namespace crdsmith
