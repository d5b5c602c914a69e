#include "generators/crd/description.hpp"

#include <algorithm>
#include <ranges>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"
#include "markers/definition.hpp"

namespace crdsmith::generators {
namespace {

// Returns whether `body` is the text of a directive such as //go:build or //nolint:lll.
bool is_directive(std::string_view body) {
  constexpr std::string_view kLowercase = "abcdefghijklmnopqrstuvwxyz0123456789";
  if (body.starts_with("line ") || body.starts_with("extern ") || body.starts_with("export "))
    return true;
  const std::size_t colon = body.find_first_not_of(kLowercase);
  return colon != std::string_view::npos && colon > 0 && body[colon] == ':' &&
         colon + 1 < body.size() && kLowercase.contains(body[colon + 1]);
}

// Returns the lines of `doc` as go/ast does: without leading, trailing or consecutive blank lines.
std::vector<std::string_view> get_doc_lines(const golang::Comments& doc) {
  std::vector<std::string_view> lines;
  const auto add_line = [&](std::string_view line) {
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (!line.empty() || (!lines.empty() && !lines.back().empty())) lines.push_back(line);
  };
  for (const std::string_view comment : doc) {
    const std::string_view body = comment.substr(2);
    if (comment[1] == '*') {
      for (const auto line : std::views::split(body.substr(0, body.rfind("*/")), '\n'))
        add_line(std::string_view(line));
    } else if (markers::get_marker_text(comment).empty() && strip_whitespace(body) != "+" &&
               !is_directive(body)) {
      add_line(body.starts_with(' ') ? body.substr(1) : body);
    }
  }
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

std::size_t find_last_delimiter(std::string_view text,
                                std::initializer_list<std::string_view> delimiters) {
  std::size_t last = 0;
  for (const std::string_view delimiter : delimiters) {
    if (const std::size_t offset = text.rfind(delimiter); offset != std::string_view::npos)
      last = std::max(last, offset);
  }
  return last;
}

}  // namespace

std::string format_description(const golang::Comments& doc) {
  const bool has_block =
      std::ranges::any_of(doc, [](std::string_view comment) { return comment[1] == '*'; });
  std::string description;
  bool is_in_code_block = false;
  for (std::string_view line : get_doc_lines(doc)) {
    if (has_block) line = strip_whitespace(line);
    if (line.starts_with("```") || line.starts_with("~~~")) is_in_code_block = !is_in_code_block;
    if (!is_in_code_block && line.starts_with("---")) break;
    if (is_in_code_block || !line.starts_with("TODO")) description.append(line).append("\n");
  }
  if (!description.empty()) description.pop_back();
  return description;
}

std::string truncate_description(std::string_view description, std::size_t max_bytes) {
  if (description.size() <= max_bytes) return std::string(description);
  if (max_bytes == 0) return {};
  const std::string_view prefix = description.substr(0, max_bytes);
  const std::size_t sentence_end = find_last_delimiter(prefix, {".", "!", "?", "。", "！", "？"});
  const std::size_t word_end = find_last_delimiter(prefix, {" ", "\n", "\t", "\u00A0", "\u3000"});
  const std::string truncated =
      sentence_end > 0 ? std::string(prefix.substr(0, sentence_end + 1))
                       : std::string(prefix.substr(0, word_end > 0 ? word_end : max_bytes)) + "...";
  // Truncation may split a UTF-8 sequence.
  return static_cast<unsigned char>(prefix[sentence_end > 0 ? sentence_end : max_bytes - 1]) > 0x7F
             ? transcode_text(truncated, "UTF-8", "UTF-8")
             : truncated;
}

}  // namespace crdsmith::generators
