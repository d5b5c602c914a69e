#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.hpp"

// Text files in UTF-8, or in UTF-16 with a byte order mark.
namespace crdsmith {

// Returns an empty string if `bytes` does not start with a byte order mark.
std::string_view get_byte_order_mark(std::string_view bytes);

// Converts `bytes` to UTF-8 without a byte order mark. `name` is used in error messages.
Result<std::string> decode_text(std::string bytes, std::string_view name);
// The inverse of `decode_text`, for a file whose byte order mark was `mark`.
std::string encode_text(std::string text, std::string_view mark);

// Returns the length of the longest prefix of `bytes` that ends at a character boundary. `bytes` is
// UTF-16 in the byte order of `mark`, and does not include `mark`.
std::size_t count_complete_utf16_bytes(std::string_view bytes, std::string_view mark);

Result<std::string> read_text(const std::filesystem::path& path);

inline bool is_utf16(std::string_view bytes) { return get_byte_order_mark(bytes).size() == 2; }

}  // namespace crdsmith
