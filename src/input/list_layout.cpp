#include "input/list_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/size_limit.hpp"
#include "encoding/duplicate_keys.hpp"
#include "encoding/json/json.hpp"
#include "encoding/line_scan.hpp"
#include "encoding/yaml/yaml_reader.hpp"
#include "input/document_parser.hpp"

namespace crdsmith {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
// The minimum size of a range. A range ends at the first item boundary at or after this byte count.
constexpr std::size_t kMinRangeBytes = kReadBytes;
// The size limit for the text after the last item.
constexpr std::size_t kMaxTailBytes = std::size_t{1} << 20U;

constexpr std::string_view kYamlPrefix = "items:\n";
constexpr std::string_view kJsonPrefix = R"({"items":[)";

bool is_json(std::string_view text) { return strip_whitespace(text).starts_with('{'); }

// Finds the brackets and commas of JSON text, which may arrive in parts.
struct JsonTokenizer {
  // Returns the index of the next character in "{}[]," at or after `from` that is outside a string,
  // or the size of `text`. Also stops at a character that is invalid in JSON.
  std::size_t find_token(std::string_view text, std::size_t from) {
    const char* const end = text.data() + text.size();
    for (const char* cursor = text.data() + from; cursor < end; ++cursor) {
      const char c = *cursor;
      if (is_in_string) {
        is_in_string = c != '"' || is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if (c != '\n') continue;
      } else if (c == '{' || c == '[') {
        ++depth;
      } else if (c == '}' || c == ']') {
        --depth;
      } else if (c != ',' && c != '\'' && c != '#') {
        is_in_string = c == '"';
        continue;
      }
      return cursor - text.data();
    }
    return text.size();
  }

  static bool is_valid(char token) { return token != '\n' && token != '\'' && token != '#'; }

  int depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;
};

// Removes `suffix` and the white space after it from `text`. Returns false if `text` does not end
// with `suffix`.
bool remove_suffix(std::string_view& text, std::string_view suffix) {
  text = strip_whitespace(text);
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Returns the offset after the [ of the top-level key "items".
std::size_t find_json_items(std::string_view text) {
  JsonTokenizer tokenizer;
  for (std::size_t cursor = 0; (cursor = tokenizer.find_token(text, cursor)) < text.size();
       ++cursor) {
    if (tokenizer.depth == 0 || !JsonTokenizer::is_valid(text[cursor])) break;
    std::string_view before = text.substr(0, cursor);
    if (text[cursor] == '[' && tokenizer.depth == 2 && remove_suffix(before, ":") &&
        remove_suffix(before, R"("items")") && !before.ends_with('\\')) {
      return cursor + 1;
    }
  }
  return kNotFound;
}

// Whether `line` starts with an item of a block sequence at column `indent`.
bool starts_with_sequence_item(std::string_view line, std::size_t indent) {
  return line.size() > indent + 1 && line[indent] == '-' &&
         strip_whitespace(line.substr(indent + 1, 1)).empty() &&
         line.find_first_not_of(' ') == indent;
}

struct YamlItems {
  std::size_t key_offset = 0;
  std::size_t offset = kNotFound;  // The offset of the first item's line.
  std::size_t indent = 0;
};

// Finds the block sequence under the top-level key `items`.
YamlItems find_yaml_items(std::string_view text) {
  const auto get_content = [&](std::size_t line) {
    return strip_whitespace(text.substr(line, text.find_first_of("#\n", line) - line));
  };
  std::size_t key = 0;
  while (key < text.size() && (text[key] != 'i' || get_content(key) != "items:"))
    key = find_next_line_within_indent(text, key, 0);
  for (std::size_t line = key; (line = text.find('\n', line)) != kNotFound;) {
    if (get_content(++line).empty()) continue;
    const std::size_t indent = text.find_first_not_of(' ', line) - line;
    if (starts_with_sequence_item(text.substr(line), indent)) return {key, line, indent};
    break;
  }
  return {};
}

// Whether `text` may contain an anchor if `indicator` is &, or an alias if it is *.
bool may_have_node_property(std::string_view text, char indicator) {
  for (std::size_t cursor = 0;
       (cursor = text.find(indicator, cursor)) != kNotFound && cursor + 1 < text.size(); ++cursor) {
    const auto next = static_cast<unsigned char>(text[cursor + 1]);
    if ((cursor == 0 || std::string_view(" \t\r\n[{,:?").contains(text[cursor - 1])) &&
        (std::isalnum(next) != 0 || next == '_' || next == '-')) {
      return true;
    }
  }
  return false;
}

class ListScanner {
 public:
  explicit ListScanner(InputWindow window) : window_(std::move(window)), start_(window_.position) {}

  Result<ListScan> scan_document() && {
    if (!TRY(is_json(window_.text) ? scan_json() : scan_yaml()))
      return ListScan{.indivisible_line = range_line_};
    layout_.rest = std::move(window_);
    return ListScan{.layout = std::move(layout_)};
  }

 private:
  Result<bool> extend_window() {
    if (window_.text.size() > kMaxFileBytes)
      return make_file_size_error(format_location(window_.file->get_name(), window_.position));
    return window_.read_next_block();
  }

  // Adds the first `length` bytes of the window as a range, and returns them.
  std::string take_range(std::size_t length) {
    Position position = window_.position;
    if (layout_.prefix == kYamlPrefix) {
      --position.line;
    } else {
      // The unsigned column may underflow; it wraps back when the parser adds the prefix length.
      position.column -= kJsonPrefix.size();
    }
    layout_.ranges.emplace_back(window_.offset, length, position);
    std::string text = window_.take_prefix(length);
    range_line_ = window_.position.line;
    return text;
  }

  // `envelope` is the List without its items. Returns null unless it is a valid List.
  Result<Value> parse_envelope(std::string_view envelope) const {
    const std::string& name = window_.file->get_name();
    auto roots = parse_roots(envelope, name, start_, nullptr).value_or(std::vector<Value>());
    std::erase(roots, Value());
    if (roots.size() != 1) return Value();
    if (is_list_without_kind(roots.front())) TRY(flatten_lists(roots, name));
    return is_kubernetes_manifest(roots.front()) ? std::move(roots.front()) : Value();
  }

  Result<bool> scan_json() {
    layout_.prefix = kJsonPrefix;
    std::string envelope = window_.take_prefix(find_json_items(window_.text));
    range_line_ = window_.position.line;
    JsonTokenizer tokenizer{.depth = 2};
    std::size_t cursor = 0;
    for (bool is_in_items = true; tokenizer.depth > 0;) {
      while ((cursor = tokenizer.find_token(window_.text, cursor)) == window_.text.size()) {
        if (!is_in_items && cursor > kMaxTailBytes) return false;
        if (TRY(extend_window())) continue;
        return make_bad_input_error(format_location(window_.file->get_name(), start_) +
                                        ": invalid JSON: this List has no end",
                                    "the input may be truncated");
      }
      const std::string_view before(window_.text.data(), cursor);
      const char token = window_.text[cursor++];
      if (!JsonTokenizer::is_valid(token)) return false;
      if (!is_in_items) continue;
      if (tokenizer.depth == 1) {
        is_in_items = false;
        take_range(before.size());
        cursor = 1;
      } else if (token == ',' && tokenizer.depth == 2 && cursor >= kMinRangeBytes &&
                 strip_whitespace(before).ends_with('}')) {
        take_range(before.size());
        window_.take_prefix(1);
        cursor = 0;
      }
    }
    const Value list = TRY(parse_envelope(envelope + window_.take_prefix(cursor)));
    layout_.suffix = fmt::format(R"(],"apiVersion":{},"kind":{}}})", to_json(list["apiVersion"]),
                                 to_json(list["kind"]));
    return list["items"] == Value::list();
  }

  Result<bool> scan_yaml() {
    layout_.prefix = kYamlPrefix;
    const YamlItems items = find_yaml_items(window_.text);
    std::string envelope = window_.take_prefix(items.key_offset);
    const std::uint32_t key_line = range_line_ = window_.position.line;
    envelope += window_.take_prefix(items.offset - items.key_offset);
    may_have_anchor_ = may_have_node_property(envelope, '&');
    if (!TRY(scan_yaml_items(items.indent))) return false;

    std::string_view rest;
    std::size_t tail_length = 0;
    do {
      rest = window_.text;
      tail_length = !rest.empty() && starts_document(rest, 0) ? 0 : take_document(rest).size();
      if (tail_length > kMaxTailBytes) return false;
    } while (tail_length == window_.text.size() && TRY(extend_window()));
    const std::string tail = window_.take_prefix(tail_length);
    if (may_have_anchor_ && may_have_node_property(tail, '*')) return false;

    const Value list = TRY(parse_envelope(envelope + tail));
    layout_.suffix = fmt::format("apiVersion: {}\nkind: {}\n", to_json(list["apiVersion"]),
                                 to_json(list["kind"]));
    const Value* key = list.find("items");
    return key != nullptr && key->is_null() && key->position().line == key_line;
  }

  // Adds ranges up to the first line that is not indented and is neither an item nor a comment.
  Result<bool> scan_yaml_items(std::size_t indent) {
    for (std::size_t line = 0;;) {
      line = find_next_line_within_indent(window_.text, line, indent);
      if (line + indent + 2 > window_.text.size() && TRY(extend_window())) {
        --line;
        continue;
      }
      const std::string_view rest = std::string_view(window_.text).substr(line);
      if (starts_with_sequence_item(rest, indent)) {
        if (line >= kMinRangeBytes && !take_yaml_range(std::exchange(line, 0))) return false;
      } else if (rest.empty() || !std::string_view(" \t\r\n#").contains(rest.front())) {
        return take_yaml_range(line);
      }
    }
  }

  // Returns false if the range refers to a YAML anchor that is defined before the range.
  bool take_yaml_range(std::size_t length) {
    const std::uint32_t line = window_.position.line;
    const std::string text = take_range(length);
    may_have_anchor_ = may_have_anchor_ || may_have_node_property(text, '&');
    DuplicateKeyCollector duplicate_keys;
    if (!may_have_anchor_ || !may_have_node_property(text, '*') ||
        parse_yaml(text, "", 0, &duplicate_keys))
      return true;
    range_line_ = line;
    return false;
  }

  InputWindow window_;
  Position start_;
  ListLayout layout_;
  std::uint32_t range_line_ = 0;  // The line at which the text that is being scanned starts.
  bool may_have_anchor_ = false;
};

}  // namespace

bool may_start_list(std::string_view text) {
  return (is_json(text) ? find_json_items(text) : find_yaml_items(text).offset) != kNotFound;
}

Result<ListScan> scan_list(InputWindow window) {
  return ListScanner(std::move(window)).scan_document();
}

}  // namespace crdsmith
