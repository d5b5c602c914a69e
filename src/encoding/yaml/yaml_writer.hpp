#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "value/value.hpp"

namespace crdsmith {

struct YamlLayout {
  std::size_t indent = 2;
  bool indents_lists = false;
};

// Writes block YAML as Kubernetes' Go tools do: keys in natural order, strings folded after column
// 80, multi-line strings as literal blocks, and quotes around a string that YAML 1.1 would resolve
// to another value.
class YamlWriter {
 public:
  // `column` is the column of the first character that is written.
  explicit YamlWriter(YamlLayout layout = {}, std::size_t column = 0)
      : layout_(layout), column_(column) {}

  // These functions write no final line break. `indent` is the column of the key or dash.
  void write_member(std::string_view key, const Value& value, std::size_t indent);
  void write_members(const Value& map, std::size_t indent);
  void write_member_value(const Value& value, std::size_t indent);
  void write_item_value(const Value& item, std::size_t indent);

  std::string take_output() && { return std::move(out_); }

 private:
  void write_items(const Value& list, std::size_t indent);
  void write_scalar(const Value& value, std::size_t indent, std::size_t step);
  void write_literal_block(std::string_view text, std::size_t indent, std::size_t step);
  void write_folded_text(std::string_view text, std::size_t indent, char quote);
  void append_text(std::string_view text);
  void start_new_line(std::size_t indent);

  YamlLayout layout_;
  std::size_t column_;
  std::string out_;
};

// Whether `first` sorts before `second`: "x2" precedes "x10", and non-letters precede letters.
bool is_in_natural_order(std::string_view first, std::string_view second);

}  // namespace crdsmith
