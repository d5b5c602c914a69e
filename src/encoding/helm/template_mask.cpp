#include "encoding/helm/template_mask.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "encoding/helm/named_templates.hpp"
#include "encoding/helm/template_syntax.hpp"
#include "encoding/line_index.hpp"

namespace crdsmith {
namespace {

// In `key: {{- include ... | nindent 4 }}` the action prints the first map members, and more may
// follow.
bool is_followed_by_entries(std::string_view text, const LineIndex& lines,
                            const TemplateAction& action) {
  if (!action.indent || !action.indent->starts_line) return false;
  if (!strip_whitespace(text.substr(0, action.begin)).ends_with(':')) return false;
  const std::size_t next = text.find_first_not_of(" \t\r\n", lines.get_line_end(action.end));
  if (next == std::string_view::npos) return false;
  return next - lines.get_line_start(next) >= action.indent->width && text[next] != '#' &&
         !text.substr(next).starts_with("{{");
}

// If `line` ends in the header of a block scalar, returns the column of its key or dash.
std::optional<std::size_t> find_block_header_column(std::string_view line) {
  line = line.substr(0, line.find(" #"));
  line = line.substr(0, line.find_last_not_of("+-123456789 \t") + 1);
  if (!line.ends_with(" |") && !line.ends_with(" >")) return std::nullopt;
  const std::size_t key = line.find_first_not_of(" -");
  return key + 1 < line.size() ? key : line.find_last_of('-');
}

// Converts the lines of standalone actions, which are blank in `masked`, into comments, because a
// line of spaces after a block scalar would be parsed as part of the scalar. Action lines inside a
// block scalar remain blank.
void comment_out_action_lines(std::string_view text, const LineIndex& lines, std::string& masked) {
  // The offsets of the action lines since the last line with other content.
  std::vector<std::size_t> action_lines;
  std::optional<std::size_t> header_column;
  bool follows_header = false;
  for (std::size_t start = 0; start < text.size(); start = lines.get_next_line_start(start)) {
    const std::string_view line =
        std::string_view(masked).substr(start, lines.get_line_end(start) - start);
    const std::size_t margin = line.find_first_not_of(" \t");
    if (text.substr(start, line.size()).find_first_not_of(" \t") < margin &&
        (margin == line.npos || line[margin] == '#')) {
      action_lines.push_back(start);
      continue;
    }
    if (margin == line.npos) continue;
    const bool is_in_scalar = header_column && margin > *header_column;
    for (const std::size_t action_line : std::exchange(action_lines, {})) {
      if (!is_in_scalar) masked[action_line] = '#';
      // The first line that is not empty sets the indentation of the scalar.
      if (is_in_scalar && follows_header && action_line + margin < lines.get_line_end(action_line))
        masked[action_line + margin] = '^';
    }
    if (!is_in_scalar) header_column = find_block_header_column(line);
    follows_header = !is_in_scalar;
  }
  for (const std::size_t action_line : action_lines) masked[action_line] = '#';
}

}  // namespace

bool is_chart_template(const std::filesystem::path& file) {
  return !find_chart_directory(file).empty();
}

std::string mask_template_actions(std::string_view text, const TemplateSyntax& syntax) {
  // A double quote in an action that prints braces would end a quoted scalar.
  std::string masked(text);
  for (const std::string_view braces : {"{{", "}}"}) {
    for (const std::string_view space : {" ", ""}) {
      masked = replace_all(masked, fmt::format("{{{{{0}\"{1}\"{0}}}}}", space, braces),
                           fmt::format("{{{{{0}`{1}`{0}}}}}", space, braces));
    }
  }
  const LineIndex lines(text, LineBreaks::Yaml);
  for (const TemplateAction& action : syntax.get_all_actions()) {
    const bool is_blank = action.is_standalone || is_followed_by_entries(text, lines, action);
    for (std::size_t offset = action.begin; offset < action.end;
         offset = lines.get_next_line_start(offset)) {
      const std::size_t size = std::min(action.end, lines.get_line_end(offset)) - offset;
      masked.replace(offset, size, size, is_blank ? ' ' : '^');
    }
  }
  comment_out_action_lines(text, lines, masked);
  return masked;
}

}  // namespace crdsmith
