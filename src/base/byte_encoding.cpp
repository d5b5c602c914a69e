#include "base/byte_encoding.hpp"

#include <iconv.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

namespace crdsmith {
namespace {

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* as_writable_bytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

std::string transcode_text(std::string_view bytes, const char* from, const char* to) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open(to, from), iconv_close);
  std::string converted;
  std::string replacement;
  char* in = const_cast<char*>(bytes.data());
  for (std::size_t input_remaining = bytes.size(); input_remaining > 0;) {
    std::array<char, 4096> buffer;  // NOLINT(*-member-init): iconv fills it.
    char* out = buffer.data();
    std::size_t output_remaining = buffer.size();
    iconv(converter.get(), &in, &input_remaining, &out, &output_remaining);
    const bool is_invalid = input_remaining > 0 && errno != E2BIG;
    converted.append(buffer.data(), out);
    if (!is_invalid) continue;
    if (replacement.empty()) replacement = transcode_text("\uFFFD", "UTF-8", to);
    converted += replacement;
    ++in;
    --input_remaining;
  }
  return converted;
}

std::u32string to_code_points(std::string_view utf8) {
  const std::string bytes = transcode_text(utf8, "UTF-8", "WCHAR_T");
  std::u32string code_points(bytes.size() / sizeof(char32_t), 0);
  std::memcpy(code_points.data(), bytes.data(), bytes.size());
  return code_points;
}

std::string to_utf8(std::u32string_view code_points) {
  return transcode_text(
      {reinterpret_cast<const char*>(code_points.data()), code_points.size() * sizeof(char32_t)},
      "WCHAR_T", "UTF-8");
}

std::string encode_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(as_writable_bytes(text), as_bytes(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> context(
      EVP_ENCODE_CTX_new(), EVP_ENCODE_CTX_free);
  EVP_DecodeInit(context.get());
  std::string bytes(text.size(), '\0');
  int update_size = 0;
  int final_size = 0;
  // OpenSSL treats a dash as the end of a PEM block and ignores the rest of the input.
  if (text.contains('-') ||
      EVP_DecodeUpdate(context.get(), as_writable_bytes(bytes), &update_size, as_bytes(text),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(context.get(), as_writable_bytes(bytes) + update_size, &final_size) < 0) {
    return std::nullopt;
  }
  bytes.resize(static_cast<std::size_t>(update_size) + final_size);
  return bytes;
}

std::string compute_sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(as_bytes(bytes), bytes.size(), as_writable_bytes(digest));
  return digest;
}

}  // namespace crdsmith
