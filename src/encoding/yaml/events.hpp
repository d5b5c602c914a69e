#pragma once

#include <yaml.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "value/value.hpp"

namespace crdsmith {

// Returns a view of a libyaml string, which is empty if `text` is null.
inline std::string_view to_string_view(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// libyaml's events for one segment of a UTF-8 file, adjusted to match kubectl's parser where
// possible.
class YamlEvents {
 public:
  // `text` starts after `lines_before` lines of the file that `source` names.
  YamlEvents(std::string_view text, std::string_view source, std::uint32_t lines_before);
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents();

  // Parses the next event and returns its type.
  Result<yaml_event_type_t> parse_next_event();
  const yaml_event_t& get_event() const { return event_; }
  // The value of the current event, which must be a scalar.
  std::string_view get_scalar() const { return scalar_; }
  // Returns the anchor of the node that starts at the current event, or an empty string.
  std::string_view get_anchor() const;

  // Makes positions count lines as text editors do, without U+0085, U+2028 and U+2029.
  void ignore_unicode_line_breaks();
  Position get_position(const yaml_mark_t& mark) const;
  // Returns the offset of `mark` in `text`, in bytes.
  std::size_t get_offset(const yaml_mark_t& mark);

  // libyaml rejects two constructs that kubectl accepts: \' in a double-quoted scalar, and a colon
  // at the end of a plain scalar in a flow collection. If the last error was one of these, this
  // function masks that character, restarts the events and returns true. `get_scalar` removes the
  // mask. The bytes that must be parsed again are subtracted from `byte_budget`.
  bool restart_after_error(std::size_t& byte_budget);

 private:
  void start_parser(std::string_view input);
  std::string find_syntax_hint(std::size_t line_number) const;
  void unmask_scalar();

  std::string_view text_;
  std::string_view source_;
  std::uint32_t lines_before_;
  // libyaml's line numbers for the lines that start after an ignored line break.
  std::vector<std::size_t> ignored_lines_;
  // Empty until the first restart. Afterwards, its character count equals that of `text_`.
  std::string masked_text_;
  std::string_view unread_;
  bool needs_line_feed_ = false;
  std::size_t cursor_characters_ = 0;
  std::size_t cursor_bytes_ = 0;
  std::size_t mask_count_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::string_view scalar_;
  std::string unmasked_scalar_;
};

}  // namespace crdsmith
