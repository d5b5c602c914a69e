#include "encoding/helm/output_layout.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

namespace crdsmith {
namespace {

constexpr std::size_t kMaxAnalysisDepth = 100;

// Functions whose result contains none of the line breaks of their arguments.
constexpr auto kFlatteningFunctions = std::to_array<std::string_view>(
    {"quote",      "toJson", "mustToJson", "toRawJson",     "b64enc",        "sha1sum",
     "sha256sum",  "len",    "int",        "fromYaml",      "fromYamlArray", "fromJson",
     "toYaml",     "split",  "splitList",  "fromJsonArray", "nospace",       "contains",
     "adler32sum", "eq",     "ne",         "not",           "empty",         "b32enc"});

// Functions that do not print their first argument.
constexpr auto kPatternFunctions = std::to_array<std::string_view>(
    {"replace", "regexReplaceAll", "required", "trimAll", "trimPrefix", "trimSuffix"});

bool has_unindented_text_line(std::string_view text) {
  return std::ranges::adjacent_find(text, [](char previous, char next) {
           return previous == '\n' && next != ' ' && next != '\r' && next != '\n';
         }) != text.end();
}

void apply_indent(OutputLayout& layout, bool starts_line, bool has_width) {
  if (starts_line) {
    layout.starts_with_break |= std::exchange(layout.has_inline_text, false);
    layout.has_unindented_line = true;
  }
  if (!has_width) return;
  layout.is_indented = layout.indents_values = true;
  layout.has_unindented_line = false;
}

// The possible states of a template's output so far. Each state is a combination of `Flag`.
class OutputStates {
 public:
  void append_text(std::string_view text, OutputLayout& layout) {
    std::set<unsigned> next;
    for (unsigned state : states_) {
      for (const char character : text) state = advance_state(state, character, layout);
      next.insert(state);
    }
    states_ = std::move(next);
  }

  // Appends a minimal text for each layout that `output` may have.
  void append_output(const OutputLayout& output, OutputLayout& layout) {
    if (!output.has_inline_text && !output.starts_with_break) return;
    const std::string text =
        std::string(output.is_indented ? " x" : "x") + (output.is_multiline ? "\nx" : "");
    OutputStates after_break = *this;
    if (output.has_inline_text) append_text(text, layout);
    if (!output.starts_with_break) return;
    after_break.append_text("\n" + text, layout);
    if (!output.has_inline_text) states_.clear();
    merge_states(after_break);
  }

  void merge_states(const OutputStates& other) { states_.insert_range(other.states_); }

 private:
  enum Flag : std::uint8_t { HasText = 1, HasBreak = 2, HasSpaces = 4 };

  // HasBreak and HasSpaces describe the whitespace since the last non-whitespace character.
  static unsigned advance_state(unsigned state, char character, OutputLayout& layout) {
    if (character == '\n' || character == '\r') return (state & HasText) | HasBreak;
    if (character == ' ' || character == '\t') return state | HasSpaces;
    const bool has_break = (state & HasBreak) != 0;
    if ((state & HasText) != 0) {
      layout.is_multiline |= has_break;
    } else {
      (has_break ? layout.starts_with_break : layout.has_inline_text) = true;
      layout.is_indented |= (state & HasSpaces) != 0;
    }
    return HasText;
  }

  std::set<unsigned> states_ = {0};
};

}  // namespace

void OutputLayout::merge_layout(const OutputLayout& other) {
  has_inline_text |= other.has_inline_text;
  starts_with_break |= other.starts_with_break;
  is_indented |= other.is_indented;
  is_multiline |= other.is_multiline;
  has_unindented_line |= other.has_unindented_line;
  indents_values |= other.indents_values;
  is_unknown |= other.is_unknown;
  objects.insert_range(other.objects);
}

OutputLayout LayoutAnalyzer::analyze_action(const TemplateSyntax& syntax,
                                            const TemplateAction& action) {
  return analyze_pipeline(action.pipeline, get_variables(syntax, action));
}

// Includes the assignments of every branch, and in a loop also those after `action`.
LayoutAnalyzer::Variables LayoutAnalyzer::get_variables(const TemplateSyntax& syntax,
                                                        const TemplateAction& action) {
  std::size_t begin = 0;
  std::size_t end = action.begin;
  for (const TemplateBranch branch : action.branches) {
    const TemplateAction& opening = syntax.get_opening_action(branch);
    if (opening.keyword == "define") begin = opening.end;
    if (opening.keyword == "range")
      end = std::max(end, syntax.get_closing_action(branch.block).begin);
  }
  Variables variables;
  for (const TemplateAction& other : syntax.get_actions(begin, end)) {
    std::string_view pipeline = other.pipeline;
    std::vector<std::string> names;
    const std::size_t equals = pipeline.find_first_not_of(
        "$_, :0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (pipeline.starts_with('$') && equals != std::string_view::npos && pipeline[equals] == '=') {
      names = split_nonempty_parts(
          replace_all(replace_all(pipeline.substr(0, equals), ":", " "), ",", " "), ' ');
      pipeline.remove_prefix(equals + 1);
    }
    if ((other.keyword == "with" || other.keyword == "range") &&
        std::ranges::contains(action.branches, other.branches.back()))
      names.emplace_back(".");
    if (names.empty()) continue;
    const OutputLayout layout = analyze_pipeline(pipeline, variables);
    for (const std::string& name : names) variables[name].merge_layout(layout);
  }
  return variables;
}

OutputLayout LayoutAnalyzer::analyze_pipeline(std::string_view pipeline,
                                              const Variables& variables) {
  if (depth_ == kMaxAnalysisDepth)
    return {.has_inline_text = true, .is_multiline = true, .is_unknown = true};
  ++depth_;
  OutputLayout layout;
  const std::vector<TemplateCommand> commands = split_pipeline(pipeline);
  for (const TemplateCommand& command : commands) {
    const std::string_view function = command.front();
    const bool is_indent = function == "indent" || function == "nindent";
    if (std::ranges::contains(kFlatteningFunctions, function)) {
      layout = {.has_inline_text = true};
    } else if (function == "include" || function == "template") {
      OutputLayout argument = std::move(layout);
      for (const std::string_view operand : command | std::views::drop(2))
        argument.merge_layout(analyze_operand(operand, variables));
      layout =
          analyze_template(command.size() > 1 ? parse_string_literal(command[1]).value_or("") : "");
      // The named template may print its argument.
      if (argument.has_line_break() || argument.indents_values) layout.merge_layout(argument);
    } else if (function == "trim" || is_indent) {
      // The width of `TemplateAction::indent` is not in the pipeline.
      const bool is_final_indent = is_indent && command.size() == (commands.size() > 1 ? 1U : 2U);
      for (const std::string_view operand :
           command | std::views::drop(is_indent && !is_final_indent ? 2 : 1))
        layout.merge_layout(analyze_operand(operand, variables));
      if (!is_indent) {
        layout.has_inline_text |= std::exchange(layout.starts_with_break, false);
        layout.is_indented = false;
      } else if (!is_final_indent) {
        apply_indent(layout, function == "nindent", command.size() < 2 || command[1] != "0");
      }
    } else {
      const bool has_pattern = std::ranges::contains(kPatternFunctions, function);
      for (const std::string_view operand : command | std::views::drop(has_pattern ? 2 : 0))
        layout.merge_layout(analyze_operand(operand, variables));
    }
  }
  --depth_;
  return layout;
}

OutputLayout LayoutAnalyzer::analyze_operand(std::string_view operand, const Variables& variables) {
  if (operand.starts_with('('))
    return analyze_pipeline(operand.substr(1, operand.rfind(')') - 1), variables);
  if (const auto text = parse_string_literal(operand)) {
    return {.has_inline_text = true,
            .is_indented = text->starts_with("\n ") || text->starts_with("  "),
            .is_multiline = text->contains('\n'),
            .has_unindented_line = has_unindented_text_line(*text)};
  }
  const auto variable =
      variables.find(operand.starts_with('.') ? "." : operand.substr(0, operand.find('.')));
  return variable != variables.end() ? variable->second : OutputLayout{.has_inline_text = true};
}

OutputLayout LayoutAnalyzer::analyze_template(const std::string& name) {
  // A recursive call returns this provisional layout, which has `has_inline_text` set.
  const auto [entry, is_new] =
      template_layouts_.try_emplace(name, OutputLayout{.has_inline_text = true});
  if (!is_new) return entry->second;
  const std::vector<NamedTemplates::Definition> definitions = templates_.find_definitions(name);
  OutputLayout layout;
  layout.has_inline_text = layout.is_multiline = layout.is_unknown = definitions.empty();
  for (const NamedTemplates::Definition& definition : definitions)
    layout.merge_layout(analyze_definition(definition));
  return entry->second = std::move(layout);
}

OutputLayout LayoutAnalyzer::analyze_definition(const NamedTemplates::Definition& definition) {
  const TemplateSyntax& syntax = definition.file->syntax;
  const TemplateSyntax::Block& block = syntax.get_blocks()[definition.block];
  struct OpenBlock {
    std::size_t text_size;  // The size of `literal_text` at the start of the block.
    OutputStates at_start;
    OutputStates after_branches;  // Includes `at_start`, as the block may be skipped.
  };
  std::vector<OpenBlock> open_blocks;
  OutputStates states;
  OutputLayout layout;
  std::string literal_text;
  for (std::size_t index = block.front() + 1; index <= block.back(); ++index) {
    const std::string_view text = syntax.get_text_before(definition.file->text, index);
    states.append_text(text, layout);
    literal_text += text;
    const TemplateAction& action = syntax.get_all_actions()[index];
    if (action.kind == TemplateAction::Kind::Output) {
      OutputLayout output = analyze_action(syntax, action);
      if (const auto& indent = action.indent)
        apply_indent(output, indent->starts_line, indent->width > 0);
      states.append_output(output, layout);
      literal_text += output.starts_with_break ? "\n" : "";
      literal_text += output.is_indented ? " x" : "x";
      output.has_inline_text = output.starts_with_break = output.is_indented = false;
      layout.merge_layout(output);
    } else if (action.kind == TemplateAction::Kind::Open) {
      open_blocks.emplace_back(literal_text.size(), states, states);
    } else if (action.is_control() && !open_blocks.empty()) {
      OpenBlock& open = open_blocks.back();
      // A line break in a loop also separates the outputs of two iterations.
      if (syntax.get_opening_action({.block = action.block}).keyword == "range")
        layout.is_multiline |= literal_text.find('\n', open.text_size) != std::string::npos;

      open.after_branches.merge_states(states);
      const bool is_end = action.kind == TemplateAction::Kind::End;
      states = is_end ? open.after_branches : open.at_start;
      if (is_end) open_blocks.pop_back();
    }
  }
  layout.has_unindented_line |= has_unindented_text_line(literal_text);
  if (definition.file->is_partial) layout.objects.insert_range(scan_document_headers(literal_text));
  return layout;
}

}  // namespace crdsmith
