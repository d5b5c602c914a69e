#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.hpp"

// Helpers for readers that enforce kMaxFileBytes.
namespace crdsmith {

inline constexpr std::size_t kReadBytes = std::size_t{64} << 10U;

std::unexpected<Error> make_file_size_error(std::string_view name);

// Reserves capacity for kReadBytes more bytes in `text`. Peak memory usage is about kMaxFileBytes,
// whereas repeated doubling of the capacity would need 3 * kMaxFileBytes.
void reserve_read_buffer(std::string& text);

}  // namespace crdsmith
