#include "encoding/yaml/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/byte_encoding.hpp"
#include "encoding/line_scan.hpp"

namespace crdsmith {
namespace {

// A noncharacter, which libyaml scans like a letter.
constexpr std::string_view kMask = "\uFDD0";

}  // namespace

YamlEvents::YamlEvents(std::string_view text, std::string_view source, std::uint32_t lines_before)
    : text_(text), source_(source), lines_before_(lines_before) {
  start_parser(text);
}

YamlEvents::~YamlEvents() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

void YamlEvents::start_parser(std::string_view input) {
  unread_ = input;
  // kubectl terminates the last line, which adds a line feed to a block scalar that ends the file.
  needs_line_feed_ = !input.ends_with('\n');
  const auto read = [](void* context, unsigned char* buffer, std::size_t size, std::size_t* count) {
    auto& events = *static_cast<YamlEvents*>(context);
    if (events.unread_.empty() && std::exchange(events.needs_line_feed_, false))
      events.unread_ = "\n";
    *count = events.unread_.copy(reinterpret_cast<char*>(buffer), size);
    events.unread_.remove_prefix(*count);
    return 1;
  };
  yaml_parser_initialize(&parser_);
  yaml_parser_set_input(&parser_, read, this);
  yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
}

Result<yaml_event_type_t> YamlEvents::parse_next_event() {
  yaml_event_delete(&event_);
  if (yaml_parser_parse(&parser_, &event_) != 0) {
    if (event_.type == YAML_SCALAR_EVENT) {
      scalar_ = {reinterpret_cast<const char*>(event_.data.scalar.value),
                 event_.data.scalar.length};
      if (mask_count_ > 0) unmask_scalar();
    }
    return event_.type;
  }
  const std::string_view problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
  if (parser_.error == YAML_READER_ERROR) {
    const std::string_view input = mask_count_ > 0 ? masked_text_ : text_;
    const std::string_view before = input.substr(0, parser_.problem_offset);
    const Position position{lines_before_ + count_lines(before) + 1,
                            static_cast<std::uint32_t>(before.size() - before.rfind('\n'))};
    return make_bad_input_error(fmt::format("{}: {}", format_location(source_, position), problem),
                                "save the file as UTF-8, without control characters");
  }
  const Position position = get_position(parser_.problem_mark);
  return make_bad_input_error(
      fmt::format("{}: invalid YAML: {}", format_location(source_, position), problem),
      find_syntax_hint(position.line));
}

std::string_view YamlEvents::get_anchor() const {
  switch (event_.type) {
    case YAML_SCALAR_EVENT:
      return to_string_view(event_.data.scalar.anchor);
    case YAML_SEQUENCE_START_EVENT:
      return to_string_view(event_.data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
      return to_string_view(event_.data.mapping_start.anchor);
    default:
      return {};
  }
}

void YamlEvents::ignore_unicode_line_breaks() {
  if (!text_.contains('\xC2') && !text_.contains('\xE2')) return;
  std::size_t line = 0;
  for (std::size_t i = 0; i < text_.size(); ++i) {
    const char c = text_[i];
    if (c != '\n' && c != '\r' && c != '\xC2' && c != '\xE2') continue;
    const std::string_view rest = text_.substr(i);
    if (rest.starts_with("\u0085") || rest.starts_with("\u2028") || rest.starts_with("\u2029"))
      ignored_lines_.push_back(++line);
    if (c == '\n' || (c == '\r' && !rest.starts_with("\r\n"))) ++line;
  }
}

Position YamlEvents::get_position(const yaml_mark_t& mark) const {
  std::size_t line = mark.line;
  if (!ignored_lines_.empty())
    line -= std::ranges::upper_bound(ignored_lines_, line) - ignored_lines_.begin();
  return {static_cast<std::uint32_t>(lines_before_ + line + 1),
          static_cast<std::uint32_t>(mark.column + 1)};
}

// libyaml's marks count characters, not bytes. Offsets are requested in nearly ascending order, so
// a single cursor is efficient.
std::size_t YamlEvents::get_offset(const yaml_mark_t& mark) {
  const auto is_continuation = [&] {
    return cursor_bytes_ < text_.size() && (text_[cursor_bytes_] & 0xC0) == 0x80;
  };
  for (; cursor_characters_ < mark.index && cursor_bytes_ < text_.size(); ++cursor_characters_) {
    for (++cursor_bytes_; is_continuation();) ++cursor_bytes_;
  }
  for (; cursor_characters_ > mark.index; --cursor_characters_) {
    for (--cursor_bytes_; is_continuation();) --cursor_bytes_;
  }
  return cursor_bytes_;
}

bool YamlEvents::restart_after_error(std::size_t& byte_budget) {
  if (parser_.error != YAML_SCANNER_ERROR || text_.contains(kMask)) return false;
  const std::size_t offset = get_offset(parser_.problem_mark);
  const std::string_view problem = parser_.problem;
  const bool is_maskable =
      problem == "found unexpected ':'" ||
      (problem == "found unknown escape character" && text_.substr(offset).starts_with("\\'"));
  if (!is_maskable || offset > byte_budget) return false;
  byte_budget -= offset;
  if (mask_count_ == 0) masked_text_ = text_;
  // Errors occur in source order, so every previously inserted mask precedes `offset`.
  masked_text_.replace(offset + (mask_count_++ * (kMask.size() - 1)), 1, kMask);
  yaml_parser_delete(&parser_);
  start_parser(masked_text_);
  return true;
}

void YamlEvents::unmask_scalar() {
  if (!scalar_.contains(kMask)) return;
  unmasked_scalar_ = event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE
                         ? replace_all(scalar_, kMask, ":")
                         : replace_all(scalar_, std::string(kMask) + "'", "'");
  scalar_ = unmasked_scalar_;
}

// Returns a hint for common causes of syntax errors that are invisible in an editor and that
// libyaml's message does not name.
std::string YamlEvents::find_syntax_hint(std::size_t line_number) const {
  const std::size_t first =
      parser_.context != nullptr ? get_position(parser_.context_mark).line : line_number;
  for (std::size_t number = lines_before_ + 1;
       const auto line_range : std::views::split(text_, '\n')) {
    const std::string_view line(line_range);
    if (number + 2 >= line_number) {
      if (line.contains("\u00A0")) return fmt::format("line {} has a no-break space", number);
      if (line.find('\t') < line.find_first_not_of(" \t"))
        return fmt::format("line {} is indented with a tab", number);
      if (line.starts_with(kByteOrderMark))
        return fmt::format("line {} starts with a byte order mark", number);
      if (line.starts_with("```")) return "remove the Markdown fence";
      if (strip_whitespace(line).starts_with("//"))
        return "a comment starts with #, and JSON has none";
    }
    if (++number > line_number) break;
  }
  return first < line_number ? fmt::format("the error may begin at line {}", first) : "";
}

}  // namespace crdsmith
