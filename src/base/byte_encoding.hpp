#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace crdsmith {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Converts `bytes` between the iconv encodings `from` and `to`. Each invalid byte becomes U+FFFD,
// as in Go.
std::string transcode_text(std::string_view bytes, const char* from, const char* to);
std::u32string to_code_points(std::string_view utf8);
std::string to_utf8(std::u32string_view code_points);

std::string encode_base64(std::string_view bytes);

// Ignores white space. Returns `std::nullopt` if `text` is not base64.
std::optional<std::string> decode_base64(std::string_view text);

// Returns the 32-byte binary digest.
std::string compute_sha256(std::string_view bytes);

}  // namespace crdsmith
