#include "encoding/yaml/yaml_writer.hpp"

#include <algorithm>
#include <cctype>

#include "encoding/yaml/scalar_format.hpp"

namespace crdsmith {
namespace {

constexpr std::size_t kFoldColumn = 80;

bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c > 0x7F; }

// Returns the digit sequence that contains or ends at `offset`, without leading zeros.
std::string_view find_enclosing_number(std::string_view text, std::size_t offset) {
  std::size_t begin = offset;
  while (begin > 0 && is_digit(text[begin - 1])) --begin;
  while (offset < text.size() && is_digit(text[offset])) ++offset;
  while (begin < offset && text[begin] == '0') ++begin;
  return text.substr(begin, offset - begin);
}

}  // namespace

bool is_in_natural_order(std::string_view first, std::string_view second) {
  const auto [first_mismatch, second_mismatch] = std::ranges::mismatch(first, second);
  if (first_mismatch == first.end() || second_mismatch == second.end())
    return first.size() < second.size();
  if (is_letter(*first_mismatch) != is_letter(*second_mismatch)) return is_letter(*second_mismatch);
  if (is_letter(*first_mismatch)) return first < second;
  const auto get_sort_key =
      [offset = static_cast<std::size_t>(first_mismatch - first.begin())](std::string_view text) {
        const std::string_view number = find_enclosing_number(text, offset);
        return std::tuple(number.size(), number, number.end() - text.begin(), text[offset]);
      };
  return get_sort_key(first) < get_sort_key(second);
}

void YamlWriter::write_member(std::string_view key, const Value& value, std::size_t indent) {
  append_text(format_key(key));
  append_text(":");
  write_member_value(value, indent);
}

void YamlWriter::write_members(const Value& map, std::size_t indent) {
  std::vector<const Member*> sorted;
  sorted.reserve(map.members().size());
  for (const Member& member : map.members()) sorted.push_back(&member);
  std::ranges::sort(sorted, is_in_natural_order, &Member::key);
  for (const Member* member : sorted) {
    if (member != sorted.front()) start_new_line(indent);
    write_member(member->key, member->value, indent);
  }
}

void YamlWriter::write_member_value(const Value& value, std::size_t indent) {
  if (!value.members().empty()) {
    start_new_line(indent + layout_.indent);
    write_members(value, indent + layout_.indent);
  } else if (!value.items().empty()) {
    indent += layout_.indents_lists ? layout_.indent : 0;
    start_new_line(indent);
    write_items(value, indent);
  } else {
    append_text(" ");
    write_scalar(value, indent, layout_.indent);
  }
}

void YamlWriter::write_item_value(const Value& item, std::size_t indent) {
  append_text(" ");
  if (!item.members().empty()) {
    write_members(item, indent + 2);
  } else if (!item.items().empty()) {
    write_items(item, indent + 2);
  } else {
    write_scalar(item, indent, 2);
  }
}

void YamlWriter::write_items(const Value& list, std::size_t indent) {
  for (const Value& item : list.items()) {
    if (&item != list.items().data()) start_new_line(indent);
    append_text("-");
    write_item_value(item, indent);
  }
}

void YamlWriter::write_scalar(const Value& value, std::size_t indent, std::size_t step) {
  if (!value.is_string()) {
    append_text(format_non_string_value(value));
    return;
  }
  const std::string& text = value.text();
  switch (choose_quoting(text)) {
    case Quoting::None:
      write_folded_text(text, indent + step, 0);
      break;
    case Quoting::Single:
      write_folded_text(quote_yaml_string(text, '\''), indent + step, '\'');
      break;
    case Quoting::Double:
      write_folded_text(quote_yaml_string(text, '"'), indent + step, '"');
      break;
    case Quoting::Literal:
      write_literal_block(text, indent + step, step);
      break;
  }
}

void YamlWriter::write_literal_block(std::string_view text, std::size_t indent, std::size_t step) {
  out_ += '|';
  if (text.starts_with(' ') || text.starts_with('\n')) out_ += std::to_string(step);
  if (text.ends_with('\n')) {
    text.remove_suffix(1);
    if (text.empty() || text.ends_with('\n')) out_ += '+';
  } else {
    out_ += '-';
  }
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::string_view line = text.substr(begin, text.find('\n', begin) - begin);
    start_new_line(line.empty() ? 0 : indent);
    out_ += line;
    begin += line.size() + 1;
  }
}

// A folded line break is read as one space, so lines break only at a single space. In double
// quotes, a backslash can also preserve a second space.
void YamlWriter::write_folded_text(std::string_view text, std::size_t indent, char quote) {
  if (column_ + text.size() <= kFoldColumn) return append_text(text);
  const std::size_t margin = quote != 0 ? 1 : 0;
  std::size_t written = 0;
  for (std::size_t space = text.find(' ', margin + 1);
       space != std::string_view::npos && space + 1 + margin < text.size();
       space = text.find(' ', space + 1)) {
    append_text(text.substr(written, space - written));
    written = space;
    const bool has_next_space = text[space + 1] == ' ';
    if (column_ <= kFoldColumn || text[space - 1] == ' ' || (has_next_space && quote != '"'))
      continue;
    start_new_line(indent);
    if (has_next_space) append_text("\\");
    ++written;
  }
  append_text(text.substr(written));
}

void YamlWriter::append_text(std::string_view text) {
  out_ += text;
  column_ += count_characters(text);
}

void YamlWriter::start_new_line(std::size_t indent) {
  out_.append(1, '\n').append(indent, ' ');
  column_ = indent;
}

std::string to_yaml(const Value& map) {
  YamlWriter writer;
  writer.write_members(map, 0);
  return std::move(writer).take_output() + "\n";
}

}  // namespace crdsmith
