#include "base/text_file.hpp"

#include <fmt/format.h>

#include "base/byte_encoding.hpp"
#include "base/file.hpp"

namespace crdsmith {
namespace {

constexpr std::string_view kLittleEndian = "\xFF\xFE";
constexpr std::string_view kBigEndian = "\xFE\xFF";

const char* get_utf16_encoding_name(std::string_view mark) {
  return mark == kLittleEndian ? "UTF-16LE" : "UTF-16BE";
}

}  // namespace

std::string_view get_byte_order_mark(std::string_view bytes) {
  for (const std::string_view mark : {kByteOrderMark, kLittleEndian, kBigEndian}) {
    if (bytes.starts_with(mark)) return mark;
  }
  return {};
}

Result<std::string> decode_text(std::string bytes, std::string_view name) {
  const std::string_view mark = get_byte_order_mark(bytes);
  bytes.erase(0, mark.size());
  if (!is_utf16(mark)) return bytes;
  std::string text = transcode_text(bytes, get_utf16_encoding_name(mark), "UTF-8");
  if (!text.contains("\uFFFD") ||
      transcode_text(text, "UTF-8", get_utf16_encoding_name(mark)) == bytes)
    return text;
  return make_bad_input_error(
      fmt::format("{}: invalid UTF-16 after a UTF-16 byte order mark", name),
      "save the file as UTF-8");
}

std::string encode_text(std::string text, std::string_view mark) {
  if (is_utf16(mark)) text = transcode_text(text, "UTF-8", get_utf16_encoding_name(mark));
  text.insert(0, mark);
  return text;
}

std::size_t count_complete_utf16_bytes(std::string_view bytes, std::string_view mark) {
  const std::size_t length = bytes.size() - (bytes.size() % 2);
  if (length == 0) return 0;
  const auto high_byte =
      static_cast<unsigned char>(bytes[length - (mark == kLittleEndian ? 1 : 2)]);
  const bool is_high_surrogate = (high_byte & 0xFCU) == 0xD8U;
  return length - (is_high_surrogate ? 2 : 0);
}

Result<std::string> read_text(const std::filesystem::path& path) {
  return decode_text(TRY(read_file(path)), path.string());
}

}  // namespace crdsmith
