#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "encoding/yaml/edit/source_map.hpp"
#include "encoding/yaml/yaml_writer.hpp"

namespace crdsmith {

// Writes the block YAML that an edit inserts. A moved value keeps its source text, its comments and
// the template blocks around it. Any other value is written as YamlWriter writes it.
class EntryWriter {
 public:
  struct Options {
    YamlLayout layout;
    // Whether a new map or list is enclosed in the template conditions of the moved values that it
    // contains.
    bool inherits_conditions = false;
    // Whether strings are written on one line, and only templated values are copied from the
    // source.
    bool avoids_block_scalars = false;
  };

  EntryWriter(const SourceLines& source, const SourceMap& sources, Options options)
      : source_(source), sources_(sources), options_(options) {}

  // Must be called with each value before any value is written, so that a comment is assigned to
  // the nearest SourceEntry that is written.
  void reserve_comments(const Value& value);

  // Returns a member, or an item if `key` is null, with a line break before each line. The result
  // is inserted at `offset`, with the key or dash in `column`.
  std::string write_entry(const std::string* key, const Value& value, std::size_t column,
                          std::size_t offset);
  // Returns the text for `value` that follows the colon or dash of the existing member or item at
  // `offset`, without the comment on its line.
  std::string write_value(bool is_member, const Value& value, std::size_t offset,
                          std::size_t value_column);

  // Appends the unwritten comments that start in [begin, end) to the first line of `value_text`
  // that allows a trailing comment.
  void append_comments(std::size_t begin, std::size_t end, std::string& value_text);

  // Returns the source text of a templated scalar if it is equivalent inside a flow collection.
  // Otherwise returns `value` itself, which fails verification when the result is parsed again.
  std::string write_flow_scalar(const Value& value);

  // The offsets in the source of the comments and actions that were written.
  const std::set<std::size_t>& get_written_offsets() const { return written_; }
  // Whether the value of `node` is written again, unchanged.
  bool is_moved(const SyntaxNode& node) const { return moved_.contains(&node); }
  bool is_copied(const SyntaxNode& node) const { return copied_.contains(&node); }

 private:
  // The key and the columns of a map member or list item that is written.
  struct Target {
    const std::string* key = nullptr;
    bool is_member = false;
    std::size_t column = 0;
    std::size_t value_column = 0;
  };

  bool can_copy(const SourceEntry& entry, const Value& value, bool is_member) const;
  std::string copy_value(const SourceEntry& entry, std::size_t column);
  std::string format_value(const Value& value, const Target& target, const BranchPath& branches);
  std::string format_children(const Value& value, std::size_t column, const BranchPath& branches);
  std::string format_entry(const Value& value, const SourceEntry* entry, const Target& target,
                           const BranchPath& branches);
  void append_entry(const std::string* key, const Value& value, std::size_t column,
                    const BranchPath& context, BranchPath& open, std::string& text);
  std::string take_leading_comments(const SourceEntry& entry, std::size_t column);

  void collect_branches(const Value& value, std::vector<BranchPath>& paths) const;
  std::string format_branch_disjunction(std::span<const BranchPath> paths, std::size_t depth) const;
  std::string switch_branches(BranchPath& open, const BranchPath& next, std::size_t column);

  const SourceLines& source_;
  const SourceMap& sources_;
  Options options_;
  // The line-end offsets of the written SourceEntry nodes. Each node is assigned the comments up to
  // its offset.
  std::set<std::size_t> reserved_ends_;
  std::set<std::size_t> written_;
  std::set<const SyntaxNode*> moved_;
  std::set<const SyntaxNode*> copied_;
};

}  // namespace crdsmith
