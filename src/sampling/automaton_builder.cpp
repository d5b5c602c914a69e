#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"
#include "k8s/formats/pattern.hpp"
#include "sampling/automaton.hpp"

namespace crdsmith::sampling {
namespace {

constexpr char32_t kMaxCodePoint = 0x10FFFF;
constexpr char32_t kFirstNonAscii = 128;
constexpr std::size_t kMaxStates = 50'000;
constexpr std::size_t kUnbounded = SIZE_MAX;

std::string make_code_point_sequence(char32_t last) {
  std::u32string all;
  for (char32_t character = 0; character <= last; ++character) {
    if (character < 0xD800 || character > 0xDFFF) all += character;
  }
  return to_utf8(all);
}

// Returns the code points that `element` matches. With `is_ascii_only`, one non-ASCII code point
// represents all of them.
CharacterSet find_matching_characters(const std::string& element, bool is_ascii_only) {
  const auto runs = formats::Pattern::compile("(?:" + element + ")+");
  static const std::string kAscii = make_code_point_sequence(kFirstNonAscii);
  const auto get_all_code_points = []() -> const std::string& {
    static const std::string kAll = make_code_point_sequence(kMaxCodePoint);
    return kAll;
  };
  CharacterSet characters;
  for (const std::string_view run :
       runs->find_all_substrings(is_ascii_only ? kAscii : get_all_code_points(), kUnbounded)) {
    const std::u32string points = to_code_points(run);
    characters.emplace_back(points.front(), is_ascii_only && points.back() == kFirstNonAscii
                                                ? kMaxCodePoint
                                                : points.back());
  }
  return characters;
}

}  // namespace

// Parses a pattern that RE2 has already validated, and so checks no syntax.
class AutomatonBuilder {
 public:
  using Kind = Automaton::State::Kind;

  struct Node {
    enum class Form : std::uint8_t { Sequence, Alternation, Repeat, State };

    Form form = Form::Sequence;
    std::vector<Node> parts;
    Kind kind = Kind::Character;
    std::uint32_t class_index = 0;
    std::size_t min_count = 0;
    std::size_t max_count = 0;
  };

  explicit AutomatonBuilder(std::string_view pattern) : remaining_(pattern) {}

  static Node make_assertion(Kind kind) { return {.form = Node::Form::State, .kind = kind}; }

  Node make_class_node(CharacterSet characters) {
    auto& classes = automaton_.classes_;
    const auto known = std::ranges::find(classes, characters);
    const auto index = static_cast<std::uint32_t>(known - classes.begin());
    if (known == classes.end()) classes.push_back(std::move(characters));
    return {.form = Node::Form::State, .class_index = index};
  }

  Node parse_alternation() {
    const std::string outer_flags = flags_;
    Node node{.form = Node::Form::Alternation, .parts = {Node()}};
    while (!remaining_.empty() && !consume_prefix(")")) {
      if (consume_prefix("|")) {
        node.parts.emplace_back();
      } else if (!parse_repetition(node.parts.back().parts)) {
        parse_element(node.parts.back().parts);
      }
    }
    flags_ = outer_flags;
    return node;
  }

  Automaton build_automaton(const Node& root, std::size_t max_states) && {
    max_states_ = max_states;
    automaton_.start_ = emit_states(root, 0);
    return std::move(automaton_);
  }

 private:
  bool consume_prefix(std::string_view text) {
    const bool is_next = remaining_.starts_with(text);
    if (is_next) remaining_.remove_prefix(text.size());
    return is_next;
  }
  std::string_view consume_bytes(std::size_t count) {
    const std::string_view taken = remaining_.substr(0, count);
    remaining_.remove_prefix(taken.size());
    return taken;
  }
  std::size_t find_character_end(std::size_t offset) const {
    for (++offset; offset < remaining_.size() && (remaining_[offset] & 0xC0) == 0x80;) ++offset;
    return offset;
  }

  // Returns false if the braces do not contain a repeat count, in which case they are literal
  // characters.
  bool parse_repeat_count(Node& repeat) {
    const std::size_t end = remaining_.find('}');
    if (!remaining_.starts_with('{') || end == std::string_view::npos) return false;
    const auto parse_count = [](std::string_view digits) {
      return digits.size() > 1 && digits[0] == '0' ? std::nullopt
                                                   : parse_number<std::size_t>(digits);
    };
    const std::string_view inside = remaining_.substr(1, end - 1);
    const std::size_t comma = inside.find(',');
    const auto min_count = parse_count(inside.substr(0, comma));
    const auto max_count = inside.ends_with(',') && comma + 1 == inside.size()
                               ? kUnbounded
                               : parse_count(inside.substr(comma + 1));
    if (!min_count || !max_count) return false;
    repeat.min_count = *min_count;
    repeat.max_count = *max_count;
    consume_bytes(end + 1);
    return true;
  }

  bool parse_repetition(std::vector<Node>& sequence) {
    Node repeat{.form = Node::Form::Repeat,
                .min_count = remaining_[0] == '+' ? 1U : 0U,
                .max_count = remaining_[0] == '?' ? 1 : kUnbounded};
    if (sequence.empty() || !(consume_prefix("*") || consume_prefix("+") || consume_prefix("?") ||
                              parse_repeat_count(repeat)))
      return false;
    consume_prefix("?");
    repeat.parts.push_back(std::move(sequence.back()));
    sequence.back() = std::move(repeat);
    return true;
  }

  void parse_group(std::vector<Node>& sequence) {
    const std::string outer_flags = flags_;
    if (consume_prefix("?P<") || consume_prefix("?<")) {
      consume_bytes(remaining_.find('>') + 1);
    } else if (consume_prefix("?")) {
      for (bool is_enabling = true;
           const char flag : consume_bytes(remaining_.find_first_of(":)"))) {
        is_enabling = is_enabling && flag != '-';
        std::erase(flags_, flag);
        if (is_enabling) flags_ += flag;
      }
      if (consume_bytes(1) == ")") return;
    }
    sequence.push_back(parse_alternation());
    flags_ = outer_flags;
  }

  std::size_t find_escape_end(std::size_t offset) const {
    const char letter = remaining_[offset + 1];
    if (std::string_view("xpP").contains(letter)) {
      return remaining_[offset + 2] == '{' ? remaining_.find('}', offset) + 1
                                           : offset + (letter == 'x' ? 4 : 3);
    }
    if (letter < '0' || letter > '7') return find_character_end(offset + 1);
    return std::min(
        {remaining_.find_first_not_of("01234567", offset + 1), remaining_.size(), offset + 4});
  }

  std::size_t find_class_end() const {
    std::size_t offset = remaining_[1] == '^' ? 2 : 1;
    do {
      const std::size_t named_end = remaining_.substr(offset).starts_with("[:")
                                        ? remaining_.find(":]", offset + 2)
                                        : std::string_view::npos;
      offset = named_end != std::string_view::npos ? named_end + 2
               : remaining_[offset] == '\\'        ? find_escape_end(offset)
                                                   : offset + 1;
    } while (offset < remaining_.size() && remaining_[offset] != ']');
    return offset + 1;
  }

  Node make_literal(std::string_view character) {
    const char32_t point = to_code_points(character).front();
    return flags_.contains('i')
               ? compile_class(fmt::format("\\x{{{:x}}}", static_cast<unsigned>(point)))
               : make_class_node({{point, point}});
  }

  Node compile_class(std::string_view element) {
    thread_local std::map<std::string, CharacterSet> known;
    const auto [entry, is_new] = known.try_emplace(fmt::format("(?{}:{})", flags_, element));
    if (is_new) {
      const bool is_ascii_only =
          !flags_.contains('i') &&
          std::ranges::all_of(element, [](char c) { return (c & 0x80) == 0; }) &&
          std::ranges::none_of(
              std::array{"\\p", "\\P", "\\x", "\\2", "\\3", "\\4", "\\5", "\\6", "\\7"},
              [&](const char* escape) { return element.contains(escape); });
      entry->second = find_matching_characters(entry->first, is_ascii_only);
    }
    return make_class_node(entry->second);
  }

  void parse_element(std::vector<Node>& sequence) {
    const bool is_multiline = flags_.contains('m');
    for (const auto& [text, kind] :
         {std::pair("^", is_multiline ? Kind::LineStart : Kind::TextStart),
          {"$", is_multiline ? Kind::LineEnd : Kind::TextEnd},
          {"\\A", Kind::TextStart},
          {"\\z", Kind::TextEnd},
          {"\\b", Kind::WordBoundary},
          {"\\B", Kind::NonWordBoundary}}) {
      if (consume_prefix(text)) return sequence.push_back(make_assertion(kind));
    }
    if (consume_prefix("(")) return parse_group(sequence);
    if (consume_prefix("\\Q")) {
      while (!remaining_.empty() && !consume_prefix("\\E"))
        sequence.push_back(make_literal(consume_bytes(find_character_end(0))));
      return;
    }
    const std::size_t length = remaining_[0] == '['    ? find_class_end()
                               : remaining_[0] == '\\' ? find_escape_end(0)
                               : remaining_[0] == '.'  ? 1
                                                       : 0;
    sequence.push_back(length > 0 ? compile_class(consume_bytes(length))
                                  : make_literal(consume_bytes(find_character_end(0))));
  }

  std::uint32_t add_state(Kind kind, std::uint32_t next, std::uint32_t other) {
    automaton_.states_.push_back({kind, next, other});
    return static_cast<std::uint32_t>(automaton_.states_.size() - 1);
  }

  // Adds the states of `node`, followed by `next`, and returns the start state.
  std::uint32_t emit_states(const Node& node, std::uint32_t next) {
    if (automaton_.states_.size() > max_states_) return next;
    std::uint32_t start = next;
    switch (node.form) {
      case Node::Form::State:
        return add_state(node.kind, next, node.class_index);
      case Node::Form::Sequence:
        for (const Node& part : node.parts | std::views::reverse) start = emit_states(part, start);
        break;
      case Node::Form::Alternation:
        start = emit_states(node.parts.front(), next);
        for (const Node& part : node.parts | std::views::drop(1))
          start = add_state(Kind::Split, start, emit_states(part, next));
        break;
      case Node::Form::Repeat:
        if (node.max_count == kUnbounded) {
          start = add_state(Kind::Split, next, 0);
          const std::uint32_t body = emit_states(node.parts.front(), start);
          automaton_.states_[start].argument = body;
        } else {
          for (std::size_t i = node.min_count; i < node.max_count; ++i)
            start = add_state(Kind::Split, next, emit_states(node.parts.front(), start));
        }
        for (std::size_t i = 0; i < node.min_count; ++i)
          start = emit_states(node.parts.front(), start);
    }
    return start;
  }

  std::string_view remaining_;
  std::string flags_;
  std::size_t max_states_ = 0;
  Automaton automaton_;
};

std::optional<Automaton> Automaton::from_pattern(std::string_view pattern) {
  constexpr std::ptrdiff_t kMaxGroups = 1000;  // Bounds the recursion depth.
  if (!formats::Pattern::compile(pattern) || std::ranges::count(pattern, '(') > kMaxGroups)
    return std::nullopt;
  AutomatonBuilder builder(pattern);
  const AutomatonBuilder::Node root = builder.parse_alternation();
  Automaton automaton = std::move(builder).build_automaton(root, kMaxStates);
  if (automaton.states_.size() > kMaxStates) return std::nullopt;
  return automaton;
}

Automaton Automaton::from_literals(std::span<const std::string> literals) {
  using Node = AutomatonBuilder::Node;
  AutomatonBuilder builder("");
  Node alternation{.form = Node::Form::Alternation, .parts = {builder.make_class_node({})}};
  for (const std::string& text : literals) {
    Node& sequence = alternation.parts.emplace_back();
    for (const char32_t point : to_code_points(text))
      sequence.parts.push_back(builder.make_class_node({{point, point}}));
  }
  const Node whole{.parts = {AutomatonBuilder::make_assertion(State::Kind::TextStart),
                             std::move(alternation),
                             AutomatonBuilder::make_assertion(State::Kind::TextEnd)}};
  return std::move(builder).build_automaton(whole, kUnbounded);
}

}  // namespace crdsmith::sampling
