#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "encoding/helm/document_header.hpp"
#include "encoding/helm/named_templates.hpp"

// Static analysis of the line breaks and indentation that a template action prints.
namespace crdsmith {

// The layout that the source text of a chart may produce in an output, in any branch. A chart value
// is treated as inline text. If no flag is set, the output is blank.
struct OutputLayout {
  bool has_inline_text = false;      // The first text precedes every line break.
  bool starts_with_break = false;    // The first text follows a line break.
  bool is_indented = false;          // The first text follows spaces.
  bool is_multiline = false;         // A line break separates two texts.
  bool has_unindented_line = false;  // Text directly follows a line break.
  bool indents_values = false;       // A chart value is indented after its first line.
  bool is_unknown = false;           // A named template is undefined, or its name is computed.
  std::set<DocumentHeader> objects;  // The objects that the templates in partials print.

  bool has_line_break() const { return starts_with_break || is_multiline; }
  void merge_layout(const OutputLayout& other);
};

class LayoutAnalyzer {
 public:
  // `templates` must outlive the analyzer.
  explicit LayoutAnalyzer(const NamedTemplates& templates) : templates_(templates) {}

  // Returns the layout of the pipeline of `action`, an action of `syntax`, before `action.indent`
  // is applied. `syntax` must outlive the analyzer.
  OutputLayout analyze_action(const TemplateSyntax& syntax, const TemplateAction& action);

 private:
  // Maps a variable, or "." for the dot, to the layouts that are assigned to it.
  using Variables = std::map<std::string, OutputLayout, std::less<>>;

  Variables get_variables(const TemplateSyntax& syntax, const TemplateAction& action);
  OutputLayout analyze_pipeline(std::string_view pipeline, const Variables& variables);
  OutputLayout analyze_operand(std::string_view operand, const Variables& variables);
  OutputLayout analyze_template(const std::string& name);
  OutputLayout analyze_definition(const NamedTemplates::Definition& definition);

  const NamedTemplates& templates_;
  std::map<std::string, OutputLayout> template_layouts_;
  std::size_t depth_ = 0;
};

}  // namespace crdsmith
