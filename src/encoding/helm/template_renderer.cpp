#include "encoding/helm/template_renderer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

#include "encoding/line_index.hpp"

namespace crdsmith {
namespace {

using Kind = TemplateAction::Kind;

constexpr std::string_view kPlaceholderBegin = "\u27EA";
constexpr std::string_view kPlaceholderEnd = "\u27EB";
constexpr std::size_t kMaxExhaustiveConditionCount = 8;
constexpr std::size_t kMaxRepeatedLoopDepth = 3;

std::string format_placeholder(std::size_t index) {
  return fmt::format("{}{}{}", kPlaceholderBegin, index, kPlaceholderEnd);
}

// Returns the template scope of an action inside `branches`, which determines its dot and its
// variables. Assignments are not included.
std::string format_scope(const TemplateSyntax& syntax, std::span<const TemplateBranch> branches) {
  std::string scope;
  for (const TemplateBranch branch : branches) {
    for (std::size_t index = 0; index <= branch.index; ++index) {
      const TemplateAction& opening = syntax.get_opening_action({branch.block, index});
      const bool sets_dot =
          index == branch.index && !opening.keyword.empty() && opening.keyword != "if";
      if (sets_dot || opening.pipeline.contains(":="))
        scope += fmt::format("{} {};", opening.keyword, opening.pipeline);
    }
  }
  return scope;
}

struct Line {
  std::size_t indent = 0;
  std::string content;

  bool is_item() const { return content == "-" || content.starts_with("- "); }
  bool is_separator() const { return indent == 0 && content.starts_with("---"); }
  bool is_placeholder() const {
    return content.starts_with(kPlaceholderBegin) && content.ends_with(kPlaceholderEnd) &&
           !content.contains(':');
  }
  bool is_skipped() const {
    return content.empty() || content.starts_with('#') || is_placeholder();
  }
};

enum class LineRole : std::uint8_t { Scalar, Key, Item };

// Returns the LineRole of the earlier lines in the column of `lines[index]`, or `std::nullopt` if
// there are none.
std::optional<LineRole> find_preceding_line_role(std::span<const Line> lines, std::size_t index,
                                                 bool prefers_keys) {
  const std::size_t column = lines[index].indent;
  std::optional<LineRole> role;
  bool is_adjacent = true;
  for (const Line& line : lines.first(index) | std::views::reverse) {
    if (line.is_skipped()) continue;
    if (line.is_separator()) break;
    if (line.indent < column) {
      const std::size_t inner = line.content.find_first_not_of("- ");
      const bool has_first_key =
          line.is_item() && line.indent + inner == column && line.content.contains(':');
      if (!has_first_key) break;
    } else if (line.indent > column || line.is_item()) {
      if (line.indent == column) role = LineRole::Item;
      if (role && !prefers_keys) break;
      is_adjacent = false;
      continue;
    }
    return is_adjacent && line.content.ends_with(':') ? LineRole::Item : LineRole::Key;
  }
  return role;
}

LineRole find_following_line_role(std::span<const Line> lines, std::size_t index) {
  for (const Line& line : lines.subspan(index + 1)) {
    if (line.is_skipped()) continue;
    if (line.indent != lines[index].indent || line.is_separator()) break;
    return line.is_item() ? LineRole::Item : LineRole::Key;
  }
  return LineRole::Scalar;
}

// Converts each line of `text` that contains only a placeholder to a map key or a list item, if its
// sibling lines are keys or items.
std::string complete_placeholder_lines(std::string_view text, bool prefers_keys) {
  const LineIndex index(text, LineBreaks::Yaml);
  std::vector<Line> lines;
  for (std::size_t start = 0; start < text.size(); start = index.get_next_line_start(start)) {
    const std::string_view line = text.substr(start, index.get_line_end(start) - start);
    lines.emplace_back(std::min(line.find_first_not_of(' '), line.size()),
                       std::string(strip_whitespace(line)));
  }
  std::string completed;
  for (std::size_t i = 0, start = 0; i < lines.size();
       ++i, start = index.get_next_line_start(start)) {
    Line& line = lines[i];
    if (!line.is_placeholder()) {
      completed += text.substr(start, index.get_next_line_start(start) - start);
      continue;
    }
    const LineRole role = find_preceding_line_role(lines, i, prefers_keys)
                              .value_or(find_following_line_role(lines, i));
    if (role == LineRole::Key) line.content += ": ''";
    if (role == LineRole::Item) line.content.insert(0, "- ");
    completed.append(line.indent, ' ').append(line.content).append("\n");
  }
  return completed;
}

// Returns whether `action.indent` determines the column of each line of the output.
bool indents_all_lines(const TemplateAction& action, const OutputLayout& layout) {
  return action.indent && (action.indent->starts_line || !layout.has_inline_text ||
                           (action.is_standalone && action.margin == 0 && !action.trims_left));
}

// Returns whether `action` may print text in a column other than that of its placeholder.
// `preceding_text` is the template output that precedes `action`.
bool has_unknown_columns(const TemplateAction& action, const OutputLayout& layout,
                         std::string_view preceding_text) {
  if (indents_all_lines(action, layout)) {
    if (!layout.is_indented) return false;
    // Additional indentation is insignificant at the start of a value.
    const std::string_view text =
        preceding_text.substr(0, preceding_text.find_last_not_of(" \t\r\n") + 1);
    return text.substr(text.rfind('\n') + 1).find_first_not_of(" -") >= action.get_output_column();
  }
  if (action.indent || !action.is_standalone) return layout.has_line_break();
  if (action.margin > 0 || action.trims_left) return layout.has_line_break() || layout.is_indented;
  // In column 0, a string must include its own indentation unless it contains top-level keys.
  const bool may_be_string =
      layout.has_inline_text && !layout.is_multiline && !action.pipeline.contains("toYaml");
  return layout.is_indented || layout.is_unknown || may_be_string;
}

}  // namespace

bool contains_placeholder(std::string_view text) { return text.contains(kPlaceholderBegin); }

std::string PlaceholderTable::get_placeholder(const std::string& identity,
                                              std::string_view action_text) {
  const auto [entry, is_new] = indices_.emplace(identity, action_texts_.size());
  if (is_new) action_texts_.emplace_back(action_text);
  return format_placeholder(entry->second);
}

std::string PlaceholderTable::expand_placeholders(std::string message) const {
  for (std::size_t index = 0; index < action_texts_.size(); ++index)
    message = replace_all(message, format_placeholder(index), action_texts_[index]);
  return message;
}

TemplateRenderer::TemplateRenderer(std::string_view text, const NamedTemplates& templates,
                                   PlaceholderTable& placeholders)
    : text_(text), syntax_(text) {
  LayoutAnalyzer analyzer(templates);
  std::size_t assignment_count = 0;
  for (const TemplateAction& action : syntax_.get_all_actions()) {
    std::vector<std::string>& conditions = conditions_.emplace_back();
    std::string& output = outputs_.emplace_back();
    OutputLayout& layout = layouts_.emplace_back();
    if (action.kind == Kind::Assignment) ++assignment_count;
    const bool is_condition = action.is_control() && !action.keyword.empty();
    const std::string scope = fmt::format(
        "{};{}", assignment_count,
        format_scope(
            syntax_,
            std::span(action.branches).first(action.branches.size() - (is_condition ? 1 : 0))));
    if (is_condition) {
      for (const std::string& operand : split_disjunction(action.pipeline))
        conditions.push_back(scope + operand);
    }
    if (action.kind != Kind::Output) continue;

    layout = analyzer.analyze_action(syntax_, action);
    // The indentation that such an action prints is not in its source text, so the action cannot be
    // reindented.
    const bool prints_line_break = action.is_standalone && action.trims_left && !action.indent;
    const bool is_fixed = prints_line_break || (!action.indent && layout.indents_values);
    const auto indent = action.indent;
    if (prints_line_break || (indent && indent->starts_line) ||
        (indent && layout.starts_with_break && !layout.has_inline_text))
      output = "\n";
    output.append(indent ? indent->width : prints_line_break ? action.margin : 0, ' ');
    output += placeholders.get_placeholder(
        fmt::format("{}{};{}", scope, action.pipeline, is_fixed ? action.margin : 0),
        text.substr(action.begin, action.end - action.begin));
    if (action.is_standalone && action.trims_right) output += "\n";
  }
}

std::vector<Scenario> TemplateRenderer::list_scenarios() const {
  const std::set<std::string> conditions(std::from_range, std::views::join(conditions_));
  std::vector<Scenario> scenarios;
  if (conditions.size() <= kMaxExhaustiveConditionCount) {
    for (std::size_t bits = 0; bits < std::size_t{1} << conditions.size(); ++bits) {
      Scenario& scenario = scenarios.emplace_back();
      for (std::size_t bit = 0; const std::string& condition : conditions)
        scenario.conditions[condition] = ((bits >> bit++) & 1U) == 0;
    }
  } else {
    for (const auto& [action, own] : std::views::zip(syntax_.get_all_actions(), conditions_)) {
      if (own.empty()) continue;
      Scenario scenario;
      for (const TemplateBranch branch : action.branches) {
        for (std::size_t index = 0; index <= branch.index; ++index) {
          for (const std::string& condition :
               conditions_[syntax_.get_blocks()[branch.block][index]])
            scenario.conditions[condition] = index == branch.index;
        }
      }
      for (const bool value : {true, false}) {
        for (const std::string& condition : own) scenario.conditions[condition] = value;
        for (const bool default_value : {true, false}) {
          scenario.default_value = default_value;
          scenarios.push_back(scenario);
        }
      }
    }
  }
  for (std::size_t i = 0, count = scenarios.size(); i < count; ++i)
    scenarios.emplace_back(Scenario(scenarios[i])).prefers_keys = true;
  return scenarios;
}

bool TemplateRenderer::is_branch_taken(std::size_t action_index, const Scenario& scenario) const {
  const std::vector<std::string>& conditions = conditions_[action_index];
  return conditions.empty() || std::ranges::any_of(conditions, [&](const std::string& condition) {
           const auto found = scenario.conditions.find(condition);
           return found != scenario.conditions.end() ? found->second : scenario.default_value;
         });
}

// Renders the text before each action in [first, last], and the actions in [first, last).
void TemplateRenderer::render_range(std::size_t first, std::size_t last, const Scenario& scenario,
                                    std::size_t loop_depth, Output& output) const {
  const auto actions = syntax_.get_all_actions();
  for (std::size_t i = first; i <= last; ++i) {
    output.text += unescape_braces(syntax_.get_text_before(text_, i));
    if (i == last) break;
    if (actions[i].kind == Kind::Output) output.action_offsets.emplace_back(i, output.text.size());
    output.text += outputs_[i];
    if (actions[i].kind != Kind::Open) continue;

    const TemplateSyntax::Block& block = syntax_.get_blocks()[actions[i].block];
    const auto taken = std::find_if(block.begin(), block.end() - 1, [&](std::size_t index) {
      return is_branch_taken(index, scenario);
    });
    if (taken != block.end() - 1) {
      const bool is_repeated =
          actions[*taken].keyword == "range" && loop_depth < kMaxRepeatedLoopDepth;
      for (int run = is_repeated ? 2 : 1; run > 0; --run)
        render_range(*taken + 1, taken[1], scenario, loop_depth + (is_repeated ? 1 : 0), output);
    }
    i = block.back();
  }
}

std::string TemplateRenderer::render(const Scenario& scenario) const {
  Output output;
  render_range(0, syntax_.get_all_actions().size(), scenario, 0, output);
  return complete_placeholder_lines(output.text, scenario.prefers_keys);
}

std::vector<HiddenOutput> TemplateRenderer::find_hidden_outputs(const Scenario& scenario) const {
  Output output;
  render_range(0, syntax_.get_all_actions().size(), scenario, 0, output);
  const std::vector<DocumentHeader> headers = scan_document_headers(output.text);
  std::vector<HiddenOutput> hidden;
  for (const auto& [index, offset] : output.action_offsets) {
    const TemplateAction& action = syntax_.get_all_actions()[index];
    const OutputLayout& layout = layouts_[index];
    const std::string_view source = text_.substr(action.begin, action.end - action.begin);
    if (action.get_output_column() == 0) {
      for (const DocumentHeader& object : layout.objects)
        hidden.emplace_back(HiddenOutput::Cause::WholeObject, object, source);
    }
    const std::string_view preceding_text = std::string_view(output.text).substr(0, offset);
    if (!has_unknown_columns(action, layout, preceding_text)) continue;
    const std::vector<DocumentHeader> preceding = scan_document_headers(preceding_text);
    const std::string& key = preceding.back().last_key;
    // No edit changes these keys, and only an unindented line ends their values.
    const bool is_in_header =
        key.empty() || key == "apiVersion" || key == "kind" || key == "metadata";
    if (is_in_header && !layout.has_unindented_line) continue;
    hidden.emplace_back(
        layout.is_unknown ? HiddenOutput::Cause::UnknownTemplate : HiddenOutput::Cause::OwnLayout,
        headers[preceding.size() - 1], source);
  }
  return hidden;
}

std::string TemplateRenderer::describe_scenario(const Scenario& scenario) const {
  constexpr std::size_t kMaxListedCount = 5;
  const LineIndex lines(text_, LineBreaks::Yaml);
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    if (!is_branch_taken(i, scenario))
      numbers.push_back(std::to_string(lines.get_line_number(syntax_.get_all_actions()[i].begin)));
  }
  if (numbers.size() == 1) return fmt::format("when the condition at line {} is false", numbers[0]);
  if (numbers.size() > kMaxListedCount) {
    const std::string more = fmt::format("and {} more", numbers.size() - kMaxListedCount);
    numbers.resize(kMaxListedCount);
    numbers.push_back(more);
  }
  return numbers.empty()
             ? ""
             : fmt::format("when the conditions at lines {} are false", join_strings(numbers));
}

}  // namespace crdsmith
