#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace crdsmith::sampling {

// Sorted, inclusive ranges of code points.
using CharacterSet = std::vector<std::pair<char32_t, char32_t>>;

bool contains(const CharacterSet& characters, char32_t character);

// A nondeterministic finite automaton for a pattern. RE2 does not expose its automaton, so this
// class parses the pattern, and uses RE2 only to enumerate each character class.
class Automaton {
 public:
  // The kind of character next to a position, which determines whether an assertion matches.
  enum class CharacterKind : std::uint8_t { Edge, Newline, Word, Other };
  // Sorted state indexes. After a match it is always {0}.
  using States = std::vector<std::uint32_t>;

  // Returns `std::nullopt` if `pattern` is invalid or too large.
  static std::optional<Automaton> from_pattern(std::string_view pattern);
  static Automaton from_literals(std::span<const std::string> literals);
  static CharacterKind classify_character(char32_t character);

  const std::vector<CharacterSet>& get_character_classes() const { return classes_; }
  States get_next_states(const States& from, CharacterKind before, char32_t character) const;
  bool accepts(const States& states, CharacterKind before) const;

 private:
  friend class AutomatonBuilder;

  struct State {
    enum class Kind : std::uint8_t {
      Match,
      Character,
      Split,
      TextStart,
      TextEnd,
      LineStart,
      LineEnd,
      WordBoundary,
      NonWordBoundary,
    };

    Kind kind = Kind::Match;
    std::uint32_t next = 0;
    std::uint32_t argument = 0;  // The second successor of a Split, or a class index.
  };

  // Returns the epsilon closure of `from`: the states that consume a character, or {0} on a match.
  States compute_closure(const States& from, CharacterKind before, CharacterKind after) const;

  std::vector<State> states_{State()};
  std::vector<CharacterSet> classes_;
  std::uint32_t start_ = 0;
};

}  // namespace crdsmith::sampling
