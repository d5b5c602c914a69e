#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/helm/output_layout.hpp"

// Renders a Helm template without its values: each condition has an assumed truth value, and each
// action with output prints a placeholder.
namespace crdsmith {

// Whether `text`, a key or string of a rendered document, depends on a template action.
bool contains_placeholder(std::string_view text);

// Assigns the same placeholder to actions that print the same text, also across templates.
class PlaceholderTable {
 public:
  std::string get_placeholder(const std::string& identity, std::string_view action_text);
  // Returns `message` with the text of an action in place of each placeholder.
  std::string expand_placeholders(std::string message) const;

 private:
  std::map<std::string, std::size_t> indices_;
  std::vector<std::string> action_texts_;
};

// The truth value of each condition of a template.
struct Scenario {
  std::map<std::string, bool> conditions;
  bool default_value = false;  // The value of each condition that is not listed.
  // After a list whose dashes are in the column of its key, an action in that column may print
  // either items or keys. If true, the action is rendered as a key.
  bool prefers_keys = false;

  auto operator<=>(const Scenario&) const = default;
};

// An action that may print fields of an object that its placeholder does not represent.
struct HiddenOutput {
  enum class Cause : std::uint8_t { OwnLayout, UnknownTemplate, WholeObject };

  Cause cause;
  DocumentHeader object;
  std::string_view action;  // A view into the template.
};

class TemplateRenderer {
 public:
  // `text` and `placeholders` must outlive the renderer.
  TemplateRenderer(std::string_view text, const NamedTemplates& templates,
                   PlaceholderTable& placeholders);

  // Returns every combination of truth values if there are at most 8 conditions. Otherwise returns
  // the scenarios in which one condition is reachable and is true or false, while the others are
  // all true or all false.
  std::vector<Scenario> list_scenarios() const;
  // Returns the YAML for `scenario`. The body of a `range` that is entered is rendered twice. A
  // standalone action prints one key, item or scalar, as the adjacent lines require.
  std::string render(const Scenario& scenario) const;
  std::vector<HiddenOutput> find_hidden_outputs(const Scenario& scenario) const;
  // Returns a phrase such as "when the condition at line 4 is false", or an empty string.
  std::string describe_scenario(const Scenario& scenario) const;

 private:
  struct Output {
    std::string text;
    // The index of each action with output, and the offset of that output in `text`.
    std::vector<std::pair<std::size_t, std::size_t>> action_offsets;
  };

  bool is_branch_taken(std::size_t action_index, const Scenario& scenario) const;
  void render_range(std::size_t first, std::size_t last, const Scenario& scenario,
                    std::size_t loop_depth, Output& output) const;

  std::string_view text_;
  TemplateSyntax syntax_;
  std::vector<std::vector<std::string>>
      conditions_;  // For each action, the operands of its condition, one of which must be true.
  std::vector<std::string> outputs_;  // The output text of each action.
  std::vector<OutputLayout> layouts_;
};

}  // namespace crdsmith
