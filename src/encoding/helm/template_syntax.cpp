#include "encoding/helm/template_syntax.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "encoding/line_index.hpp"

namespace crdsmith {
namespace {

using Kind = TemplateAction::Kind;

constexpr std::size_t kMaxBlockDepth = 100;
constexpr std::size_t kMaxIndentWidth = 1000;
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kBraceEscapes = {{
    {"{{`{{`}}", "{{"},
    {"{{ `{{` }}", "{{"},
    {R"({{"{{"}})", "{{"},
    {R"({{ "{{" }})", "{{"},
    {"{{`}}`}}", "}}"},
    {"{{ `}}` }}", "}}"},
    {R"({{"}}"}})", "}}"},
    {R"({{ "}}" }})", "}}"},
}};

auto find_brace_escape(std::string_view text) {
  return std::ranges::find_if(kBraceEscapes,
                              [&](const auto& escape) { return text.starts_with(escape.first); });
}

// Returns the offset after the string literal or comment that starts at `cursor`, `cursor + 1` if
// none does, or std::string_view::npos if it is unterminated.
std::size_t skip_token(std::string_view text, std::size_t cursor) {
  if (text.substr(cursor).starts_with("/*")) {
    const std::size_t close = text.find("*/", cursor + 2);
    return close == std::string_view::npos ? std::string_view::npos : close + 2;
  }
  const char quote = text[cursor];
  if (quote != '"' && quote != '\'' && quote != '`') return cursor + 1;
  for (++cursor; cursor < text.size() && (quote == '`' || text[cursor] != '\n'); ++cursor) {
    if (text[cursor] == quote) return cursor + 1;
    if (text[cursor] == '\\' && quote != '`') ++cursor;
  }
  return std::string_view::npos;
}

std::size_t find_action_end(std::string_view text, std::size_t begin) {
  for (std::size_t cursor = begin + 2; cursor < text.size(); cursor = skip_token(text, cursor)) {
    if (text.substr(cursor).starts_with("}}")) return cursor + 2;
  }
  return std::string_view::npos;
}

std::string_view consume_leading_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::ranges::find_if(text, [](unsigned char c) {
                                return std::isalnum(c) == 0 && c != '_' && c != '$';
                              }));
  text = strip_whitespace(text.substr(word.size()));
  return word;
}

// `pipeline` is a view into `text`.
std::optional<TemplateAction::Indent> find_indent(std::string_view text,
                                                  std::string_view pipeline) {
  // A subsequent or enclosing command, such as `trim` or `quote`, changes the effect of the
  // indentation.
  TemplateCommand command = split_pipeline(pipeline).back();
  const std::string_view inner = command.size() > 1 && command[0] == "tpl" ? command[1]
                                 : command.size() == 1                     ? command[0]
                                                                           : "";
  if (inner.starts_with('(')) command = split_pipeline(inner.substr(1, inner.size() - 2)).back();
  if (command.size() < 2 || (command[0] != "indent" && command[0] != "nindent"))
    return std::nullopt;
  const std::size_t width = parse_number<std::size_t>(command[1]).value_or(std::string_view::npos);
  if (width > kMaxIndentWidth) return std::nullopt;
  const auto begin = static_cast<std::size_t>(command[1].data() - text.data());
  return TemplateAction::Indent{begin, begin + command[1].size(), width, command[0] == "nindent"};
}

TemplateAction parse_action(std::string_view text, std::size_t begin, std::size_t end) {
  TemplateAction action{.begin = begin, .end = end};
  std::string_view body = text.substr(begin + 2, end - begin - 4);
  action.trims_left = body.starts_with('-') && strip_whitespace(body.substr(1, 1)).empty();
  if (action.trims_left) body.remove_prefix(1);
  action.trims_right = body.size() > 1 && body.ends_with('-') &&
                       strip_whitespace(body.substr(body.size() - 2, 1)).empty();
  if (action.trims_right) body.remove_suffix(1);
  body = strip_whitespace(body);

  std::string_view rest = body;
  const std::string_view word = consume_leading_word(rest);
  if (word == "if" || word == "with" || word == "range" || word == "define" || word == "block") {
    action.kind = Kind::Open;
    action.keyword = word;
  } else if (word == "else") {
    action.kind = Kind::Else;
    action.keyword = consume_leading_word(rest);
  } else if (word == "end") {
    action.kind = Kind::End;
  } else if (body.starts_with("/*") || word == "fail" || word == "break" || word == "continue") {
    action.kind = Kind::Silent;
  } else if (word.starts_with('$') && (rest.starts_with(":=") || rest.starts_with('='))) {
    action.kind = Kind::Assignment;
  }
  action.pipeline = action.is_control() ? rest : body;
  if (action.kind == Kind::Output) action.indent = find_indent(text, body);
  if (const auto& indent = action.indent)
    action.pipeline.erase(indent->begin - (body.data() - text.data()), indent->end - indent->begin);
  return action;
}

}  // namespace

BranchPath get_common_prefix(const BranchPath& first, const BranchPath& second) {
  return {first.begin(), std::ranges::mismatch(first, second).in1};
}

std::size_t TemplateAction::get_output_column() const {
  if (!indent) return margin;
  return indent->width + (indent->starts_line || trims_left ? 0 : margin);
}

TemplateSyntax::TemplateSyntax(std::string_view text) {
  for (std::size_t begin = text.find("{{"), end = 0; begin != std::string_view::npos;
       begin = text.find("{{", end)) {
    end = find_action_end(text, begin);
    if (end == std::string_view::npos || get_branches(begin).size() > kMaxBlockDepth) {
      is_well_formed_ = false;
      break;
    }
    if (find_brace_escape(text.substr(begin)) == kBraceEscapes.end())
      add_action(parse_action(text, begin, end));
  }
  mark_standalone_actions(text);
  while (!actions_.empty() && !actions_.back().branches.empty()) {
    is_well_formed_ = false;
    add_action({.begin = text.size(), .end = text.size(), .kind = Kind::End});
  }
}

void TemplateSyntax::add_action(TemplateAction action) {
  if (!actions_.empty()) action.branches = actions_.back().branches;
  if (action.kind == Kind::Open) {
    action.branches.push_back({.block = blocks_.size()});
    blocks_.emplace_back();
  }
  if (action.is_control() && action.branches.empty()) {
    is_well_formed_ = false;
    action.kind = Kind::Silent;
  }
  if (action.is_control()) {
    action.block = action.branches.back().block;
    blocks_[action.block].push_back(actions_.size());
  }
  if (action.kind == Kind::Else) ++action.branches.back().index;
  if (action.kind == Kind::End) action.branches.pop_back();
  actions_.push_back(std::move(action));
}

void TemplateSyntax::mark_standalone_actions(std::string_view text) {
  if (actions_.empty()) return;
  const LineIndex lines(text, LineBreaks::Yaml);
  const auto skip_spaces = [&](std::size_t cursor) {
    return std::min(text.find_first_not_of(" \t", cursor), text.size());
  };
  for (auto first = actions_.begin(); first != actions_.end();) {
    auto last = first;
    while (last + 1 != actions_.end() && skip_spaces(last->end) == last[1].begin) ++last;
    const std::size_t line = lines.get_line_start(first->begin);
    const std::size_t content = skip_spaces(line);
    const std::size_t next = skip_spaces(last->end);
    const bool is_standalone =
        content == first->begin && (next == lines.get_line_end(next) || text[next] == '#');
    for (; first <= last; ++first) {
      first->is_standalone = is_standalone;
      first->margin = content - line;
    }
  }
}

std::span<const TemplateAction> TemplateSyntax::get_actions(std::size_t begin,
                                                            std::size_t end) const {
  const auto first = std::ranges::lower_bound(actions_, begin, {}, &TemplateAction::begin);
  return {first, std::ranges::lower_bound(first, actions_.end(), end, {}, &TemplateAction::begin)};
}

const BranchPath& TemplateSyntax::get_branches(std::size_t offset) const {
  static const BranchPath kTopLevel;
  const auto earlier = get_actions(0, offset);
  return earlier.empty() ? kTopLevel : actions_[earlier.size() - 1].branches;
}

const TemplateAction& TemplateSyntax::get_opening_action(TemplateBranch branch) const {
  return actions_[blocks_[branch.block][branch.index]];
}

const TemplateAction& TemplateSyntax::get_closing_action(std::size_t block) const {
  return actions_[blocks_[block].back()];
}

std::string_view TemplateSyntax::get_text_before(std::string_view text, std::size_t index) const {
  const std::size_t begin = index > 0 ? actions_[index - 1].end : 0;
  const bool is_last = index == actions_.size();
  text = text.substr(begin, (is_last ? text.size() : actions_[index].begin) - begin);
  if (index > 0 && actions_[index - 1].trims_right)
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!is_last && actions_[index].trims_left)
    text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

std::vector<TemplateCommand> split_pipeline(std::string_view pipeline) {
  std::vector<TemplateCommand> commands(1);
  const auto is_separator = [](char c) { return std::string_view(" \t\r\n|").contains(c); };
  for (std::size_t cursor = 0; cursor < pipeline.size();) {
    if (pipeline[cursor] == '|') commands.emplace_back();
    if (is_separator(pipeline[cursor])) {
      ++cursor;
      continue;
    }
    const std::size_t begin = cursor;
    for (int depth = 0; cursor < pipeline.size() && (depth > 0 || !is_separator(pipeline[cursor]));
         cursor = skip_token(pipeline, cursor)) {
      if (pipeline[cursor] == '(') ++depth;
      if (pipeline[cursor] == ')') --depth;
    }
    commands.back().push_back(pipeline.substr(begin, cursor - begin));
  }
  for (TemplateCommand& command : commands) {
    if (command.empty()) command.emplace_back();
  }
  return commands;
}

std::optional<std::string> parse_string_literal(std::string_view operand) {
  if (operand.size() < 2 || (operand[0] != '"' && operand[0] != '`')) return std::nullopt;
  const std::string_view text = operand.substr(1, operand.size() - 2);
  return operand[0] == '`' ? std::string(text) : replace_all(text, "\\n", "\n");
}

std::vector<std::string> split_disjunction(std::string_view pipeline, std::size_t depth) {
  const std::vector<TemplateCommand> commands = split_pipeline(pipeline);
  const TemplateCommand& command = commands.front();
  if (commands.size() > 1 || command.size() < 2 || command[0] != "or" || depth > kMaxBlockDepth)
    return {std::string(pipeline)};
  std::vector<std::string> operands;
  for (const std::string_view operand : std::span(command).subspan(1)) {
    if (!operand.starts_with('(') || !operand.ends_with(')')) return {std::string(pipeline)};
    operands.append_range(
        split_disjunction(strip_whitespace(operand.substr(1, operand.size() - 2)), depth + 1));
  }
  return operands;
}

std::string escape_braces(std::string_view text) {
  return replace_all(text, kBraceEscapes[0].second, kBraceEscapes[0].first);
}

std::string unescape_braces(std::string_view text) {
  std::string plain;
  for (std::size_t cursor = 0; (cursor = text.find("{{")) != std::string_view::npos;) {
    const auto escape = find_brace_escape(text.substr(cursor));
    const bool is_escape = escape != kBraceEscapes.end();
    plain.append(text.substr(0, cursor)).append(is_escape ? escape->second : "{");
    text.remove_prefix(cursor + (is_escape ? escape->first.size() : 1));
  }
  return plain.append(text);
}

}  // namespace crdsmith
