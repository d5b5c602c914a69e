#include "sampling/automaton.hpp"

#include <algorithm>
#include <cctype>

namespace crdsmith::sampling {

bool contains(const CharacterSet& characters, char32_t character) {
  const auto range =
      std::ranges::lower_bound(characters, character, {}, &CharacterSet::value_type::second);
  return range != characters.end() && range->first <= character;
}

Automaton::CharacterKind Automaton::classify_character(char32_t character) {
  if (character == '\n') return CharacterKind::Newline;
  const bool is_word =
      character < 128 && (character == '_' || std::isalnum(static_cast<int>(character)) != 0);
  return is_word ? CharacterKind::Word : CharacterKind::Other;
}

Automaton::States Automaton::compute_closure(const States& from, CharacterKind before,
                                             CharacterKind after) const {
  using enum State::Kind;
  const bool is_boundary = (before == CharacterKind::Word) != (after == CharacterKind::Word);
  std::vector<bool> seen(states_.size());
  States pending = from;
  pending.push_back(start_);  // The search is unanchored.
  States consuming_states;
  while (!pending.empty()) {
    const std::uint32_t index = pending.back();
    pending.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    const State& state = states_[index];
    if (state.kind == Match) return {0};
    if (state.kind == Character) consuming_states.push_back(index);
    if (state.kind == Split) pending.push_back(state.argument);
    const bool is_enabled = state.kind == Split ||
                            (state.kind == TextStart && before == CharacterKind::Edge) ||
                            (state.kind == TextEnd && after == CharacterKind::Edge) ||
                            (state.kind == LineStart && before <= CharacterKind::Newline) ||
                            (state.kind == LineEnd && after <= CharacterKind::Newline) ||
                            state.kind == (is_boundary ? WordBoundary : NonWordBoundary);
    if (is_enabled) pending.push_back(state.next);
  }
  return consuming_states;
}

Automaton::States Automaton::get_next_states(const States& from, CharacterKind before,
                                             char32_t character) const {
  States to;
  for (const std::uint32_t index : compute_closure(from, before, classify_character(character))) {
    if (index == 0) return {0};
    if (contains(classes_[states_[index].argument], character)) to.push_back(states_[index].next);
  }
  std::ranges::sort(to);
  to.erase(std::ranges::unique(to).begin(), to.end());
  return to;
}

bool Automaton::accepts(const States& states, CharacterKind before) const {
  return compute_closure(states, before, CharacterKind::Edge) == States{0};
}

}  // namespace crdsmith::sampling
