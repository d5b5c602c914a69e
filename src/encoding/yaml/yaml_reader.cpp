#include "encoding/yaml/yaml_reader.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "encoding/duplicate_keys.hpp"
#include "encoding/line_scan.hpp"
#include "encoding/yaml/node_reader.hpp"

namespace crdsmith {
namespace {

// The maximum number of bytes per input text that `YamlEvents::restart_after_error` may reparse.
constexpr std::size_t kMaxRestartBytes = std::size_t{64} << 20U;

// Splits a text into segments as kubectl does, and reads the documents of each.
class YamlReader {
 public:
  YamlReader(std::string_view text, YamlReaderOptions options) : context_{text, options} {}

  Result<ParsedYaml> read_segments(std::uint32_t lines_before, bool follows_yaml) && {
    for (YamlSegment segment; segment.end < context_.text.size();) {
      segment = find_segment(context_.text, segment.end);
      TRY(read_segment(segment, lines_before, follows_yaml));
      // kubectl discards a separator that terminates a non-empty segment. Any other separator is
      // part of the next document.
      follows_yaml = !follows_yaml || segment.content < segment.end;
      // Positions for the editor count all of YAML's line breaks, as libyaml does.
      const std::size_t uncounted =
          context_.options.is_strict ? segment.begin : segment.content_end;
      if (!context_.options.is_strict) lines_before = get_current_position().line - 1;
      if (segment.end < context_.text.size())
        lines_before += count_lines(context_.text.substr(uncounted, segment.end - uncounted));
    }
    return std::move(parsed_);
  }

 private:
  Position get_current_position() const {
    return context_.events->get_position(context_.events->get_event().start_mark);
  }

  Result<> read_segment(const YamlSegment& segment, std::uint32_t lines_before,
                        bool drops_separator) {
    const std::string_view separator =
        context_.text.substr(segment.begin, segment.content - segment.begin);
    std::string_view text =
        context_.text.substr(segment.content, segment.content_end - segment.content);
    // A separator without a comment is passed to libyaml, so that libyaml reports an empty document
    // after the separator.
    const bool is_bare = separator == "---\n" || separator == "---\r\n";
    if (separator.empty() || (drops_separator && (!is_bare || text.starts_with(kByteOrderMark)))) {
      if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
      lines_before += count_lines(separator);
    } else {
      text = context_.text.substr(segment.begin, segment.content_end - segment.begin);
    }
    context_.begin = segment.content_end - text.size();

    // kubectl removes the carriage return before a line feed, even after another carriage return.
    std::string normalized;
    const bool is_normalized = context_.options.is_strict && text.contains("\r\r\n");
    if (is_normalized) normalized = replace_all(text, "\r\n", "\n");
    context_.input = is_normalized ? normalized : text;
    context_.events =
        std::make_unique<YamlEvents>(context_.input, context_.options.source, lines_before);
    if (context_.options.is_strict) context_.events->ignore_unicode_line_breaks();

    const std::size_t document_count = parsed_.documents.size();
    const AliasBudget alias_budget = context_.alias_budget;
    while (true) {
      context_.rejection.reset();
      if (context_.options.is_strict) check_segment_lines(segment, lines_before);
      Result<> result = read_documents();
      if (result || !context_.events->restart_after_error(restart_budget_)) return result;
      parsed_.documents.resize(document_count);
      if (context_.options.has_syntax_trees) parsed_.syntax_trees.resize(document_count);
      context_.alias_budget = alias_budget;
    }
  }

  // `lines_before` is the number of lines before `context_.begin`.
  void check_segment_lines(const YamlSegment& segment, std::uint32_t lines_before) {
    const std::string_view text =
        context_.text.substr(context_.begin, segment.content_end - context_.begin);
    const auto reject_line = [&](std::size_t offset, std::string_view construct, const char* hint) {
      if (offset == std::string_view::npos) return;
      const std::string_view before = text.substr(0, offset - std::min(offset, context_.begin));
      context_.record_rejection({lines_before + count_lines(before) + 1, 1}, construct, hint);
    };
    reject_line(segment.directive, "a directive before the first ---", "remove this line");
    reject_line(segment.invalid_separator,
                "a line that starts with --- and continues with anything but a comment",
                "put --- on a line of its own that ends in LF or CRLF");
    // libyaml skips a byte order mark at the start of any line.
    for (std::size_t cursor = 0;
         (cursor = text.find(kByteOrderMark, cursor)) != std::string_view::npos; ++cursor) {
      if (cursor == 0 || text[cursor - 1] == '\n' || text[cursor - 1] == '\r')
        return reject_line(context_.begin + cursor, "a byte order mark at this position",
                           "remove it");
    }
  }

  // kubectl reads one document from a segment, and ignores the rest of the segment.
  Result<> read_documents() {
    TRY(context_.events->parse_next_event());
    std::optional<Position> previous_end;
    bool is_manifest = false;
    while (true) {
      const Result<yaml_event_type_t> type = context_.events->parse_next_event();
      if (type == YAML_STREAM_END_EVENT) return {};
      if (is_manifest && previous_end) return skip_trailing_text(*previous_end);
      TRY(type);
      Value document = TRY(read_yaml_document(context_, context_.options.has_syntax_trees
                                                            ? &parsed_.syntax_trees.emplace_back()
                                                            : nullptr));
      is_manifest = context_.options.is_strict && is_kubernetes_manifest(document);
      if (is_manifest && context_.rejection) return std::unexpected(*context_.rejection);
      if (is_manifest && previous_end) return skip_trailing_text(*previous_end);
      parsed_.documents.push_back(std::move(document));
      TRY(context_.events->parse_next_event());
      previous_end = get_current_position();
    }
  }

  Result<> skip_trailing_text(Position document_end) const {
    if (context_.options.duplicate_keys == nullptr) {
      return context_.make_error(
          document_end, kIgnoredTextMessage,
          "check the indentation, or put a --- line that ends in LF before that text");
    }
    context_.options.duplicate_keys->add_ignored_text(document_end);
    return {};
  }

  YamlReadContext context_;
  ParsedYaml parsed_;
  std::size_t restart_budget_ = kMaxRestartBytes;
};

}  // namespace

Result<std::vector<Value>> parse_yaml(std::string_view text, std::string_view source,
                                      std::uint32_t lines_before,
                                      DuplicateKeyCollector* duplicate_keys) {
  if (is_utf16(text))
    return parse_yaml(TRY(decode_text(std::string(text), source)), source, lines_before,
                      duplicate_keys);
  YamlReader reader(text.substr(get_byte_order_mark(text).size()),
                    {.source = source, .duplicate_keys = duplicate_keys});
  return TRY(std::move(reader).read_segments(lines_before, false)).documents;
}

bool is_kubernetes_manifest(const Value& document) {
  const std::string& kind = document["kind"].text();
  const std::string& api_version = document["apiVersion"].text();
  return !kind.empty() && !api_version.starts_with("crdsmith/") &&
         (kind != "Config" || api_version.contains('/'));
}

Result<std::vector<Value>> parse_kubectl_yaml(std::string_view text, std::string_view source,
                                              std::uint32_t lines_before,
                                              DuplicateKeyCollector* duplicate_keys,
                                              bool follows_yaml) {
  YamlReader reader(text, {.source = source, .duplicate_keys = duplicate_keys, .is_strict = true});
  return TRY(std::move(reader).read_segments(lines_before, follows_yaml)).documents;
}

Result<ParsedYaml> parse_yaml_syntax(std::string_view text, std::string_view source,
                                     DuplicateKeyPolicy duplicates) {
  return YamlReader(text, {.source = source, .duplicates = duplicates, .has_syntax_trees = true})
      .read_segments(0, false);
}

}  // namespace crdsmith
