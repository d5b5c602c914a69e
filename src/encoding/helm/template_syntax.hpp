#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

// The actions and blocks of a Go template, as Helm charts use them.
namespace crdsmith {

struct TemplateBranch {
  std::size_t block = 0;  // An index into `TemplateSyntax::get_blocks()`.
  std::size_t index = 0;  // The branch index, which is 0 before the first `else`.

  bool operator==(const TemplateBranch&) const = default;
};

// The branches that enclose an offset, outermost first.
using BranchPath = std::vector<TemplateBranch>;

BranchPath get_common_prefix(const BranchPath& first, const BranchPath& second);

struct TemplateAction {
  // Silent is a comment, `fail`, `break` or `continue`.
  enum class Kind : std::uint8_t { Output, Assignment, Silent, Open, Else, End };

  // The literal argument of an `indent` or `nindent` in the last command of the pipeline.
  struct Indent {
    std::size_t begin = 0;  // The offsets of its digits in the template.
    std::size_t end = 0;
    std::size_t width = 0;
    bool starts_line = false;  // True for `nindent`.
  };

  bool is_control() const { return kind >= Kind::Open; }

  std::size_t begin = 0;
  std::size_t end = 0;
  Kind kind = Kind::Output;
  std::string keyword;  // For Open and Else: "if", "with", "range" and so on; empty for `else`.
  // The text after the keyword, without trim markers and the digits of `indent`.
  std::string pipeline;
  std::optional<Indent> indent;
  bool trims_left = false;
  bool trims_right = false;
  // Whether the action's line contains only actions, and possibly a YAML comment.
  bool is_standalone = false;
  std::size_t margin = 0;  // The indentation of the action's line.
  std::size_t block = 0;   // The block index, for a control action.
  BranchPath branches;     // The branches that enclose the text after the action.

  // Returns the column at which the output of a standalone action starts.
  std::size_t get_output_column() const;
};

class TemplateSyntax {
 public:
  // Indices into `get_all_actions()`: the opening action, each `else`, and `end`.
  using Block = std::vector<std::size_t>;

  TemplateSyntax() = default;
  // Skips actions that only print braces. An unclosed block gets an empty `end` at the end of
  // `text`.
  explicit TemplateSyntax(std::string_view text);

  // False if an action is unterminated, or if blocks are unbalanced.
  bool is_well_formed() const { return is_well_formed_; }
  std::span<const TemplateAction> get_all_actions() const { return actions_; }
  std::span<const Block> get_blocks() const { return blocks_; }

  // Returns the actions that start in [begin, end).
  std::span<const TemplateAction> get_actions(std::size_t begin, std::size_t end) const;
  const BranchPath& get_branches(std::size_t offset) const;
  // Returns the action that starts `branch`.
  const TemplateAction& get_opening_action(TemplateBranch branch) const;
  const TemplateAction& get_closing_action(std::size_t block) const;
  // Returns the literal text of the template `text` that is printed before the action at `index`,
  // or after the last action if `index` is the action count.
  std::string_view get_text_before(std::string_view text, std::size_t index) const;

 private:
  void add_action(TemplateAction action);
  void mark_standalone_actions(std::string_view text);

  std::vector<TemplateAction> actions_;
  std::vector<Block> blocks_;
  bool is_well_formed_ = true;
};

// The operands of one command, starting with its function. A parenthesized pipeline is one operand.
using TemplateCommand = std::vector<std::string_view>;

// Returns at least one command, each with at least one operand. Each is a view into `pipeline`.
std::vector<TemplateCommand> split_pipeline(std::string_view pipeline);

// Returns `std::nullopt` unless `operand` is a string literal. Decodes only the escape \n.
std::optional<std::string> parse_string_literal(std::string_view operand);

// Returns the operands of the pipeline `or (A) (B) ...`, or else `pipeline` alone. `depth` is the
// number of disjunctions that enclose `pipeline`.
std::vector<std::string> split_disjunction(std::string_view pipeline, std::size_t depth = 0);

// A template writes a literal "{{" as an action that prints it.
std::string escape_braces(std::string_view text);
std::string unescape_braces(std::string_view text);

}  // namespace crdsmith
