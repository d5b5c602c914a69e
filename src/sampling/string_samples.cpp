#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "base/byte_encoding.hpp"
#include "sampling/automaton.hpp"
#include "sampling/samples.hpp"

namespace crdsmith::sampling {
namespace {

constexpr std::size_t kMaxTransitions = 150'000;
constexpr std::size_t kMaxLayerWork = 20'000'000;

// Returns the most readable character of each equivalence class of `automata`.
std::u32string build_alphabet(const std::vector<Automaton>& automata) {
  std::u32string candidates =
      U"abcdefghijklmnopqrstuvwxyz1023456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-._/:";
  for (char32_t character = '!'; character <= '~'; ++character) candidates += character;
  candidates += U" é\n";
  for (const Automaton& automaton : automata) {
    for (const CharacterSet& characters : automaton.get_character_classes()) {
      for (const auto& [first, last] : characters)
        candidates += {first, static_cast<char32_t>(last + 1)};
    }
  }
  candidates += {U'\0', U'\uE000'};
  std::set<std::vector<bool>> seen;
  std::u32string alphabet;
  for (const char32_t character : candidates) {
    if (character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF)) continue;
    const Automaton::CharacterKind kind = Automaton::classify_character(character);
    std::vector<bool> memberships = {kind == Automaton::CharacterKind::Word,
                                     kind == Automaton::CharacterKind::Newline};
    for (const Automaton& automaton : automata) {
      for (const CharacterSet& characters : automaton.get_character_classes())
        memberships.push_back(contains(characters, character));
    }
    if (seen.insert(std::move(memberships)).second) alphabet += character;
  }
  return alphabet;
}

// The product of several automata, determinized up to kMaxTransitions.
class ProductAutomaton {
 public:
  explicit ProductAutomaton(std::vector<Automaton> automata)
      : automata_(std::move(automata)), alphabet_(build_alphabet(automata_)) {
    intern_state(
        {Automaton::CharacterKind::Edge, std::vector<Automaton::States>(automata_.size())});
    for (std::size_t index = 0;
         index < states_.size() && index * alphabet_.size() < kMaxTransitions; ++index) {
      std::vector<std::uint32_t>& next = next_.emplace_back();
      for (const char32_t character : alphabet_) {
        const auto& [before, component_states] = *states_[index];
        State after{Automaton::classify_character(character), {}};
        for (std::size_t i = 0; i < automata_.size(); ++i)
          after.second.push_back(
              automata_[i].get_next_states(component_states[i], before, character));
        next.push_back(intern_state(std::move(after)));
      }
    }
    is_complete_ = next_.size() == states_.size();
    next_.resize(states_.size());
  }

  bool is_complete() const { return is_complete_; }

  // Adds the shortest string with a length from `min_length` to `max_length` for each combination
  // of match results.
  void add_shortest_strings(std::int64_t min_length, std::int64_t max_length, Samples& samples) {
    std::set<std::vector<bool>> seen_results;
    std::set<std::size_t> layers_seen;
    for (std::int64_t length = min_length; length <= max_length; ++length) {
      const std::optional<std::size_t> index = find_layer_index(length);
      if (!index) is_complete_ = false;
      if (!index || !layers_seen.insert(*index).second) return;
      for (const std::uint32_t state : layers_[*index].states) {
        if (seen_results.insert(match_results_[state]).second)
          samples.add_value(build_string(state, length));
      }
    }
  }

 private:
  using State = std::pair<Automaton::CharacterKind, std::vector<Automaton::States>>;

  // The states that strings of one length reach.
  struct Layer {
    std::vector<std::uint32_t> states;
    // For each state of the next layer, the state and character that lead to it.
    std::map<std::uint32_t, std::pair<std::uint32_t, char32_t>> predecessors;
  };

  std::uint32_t intern_state(State state) {
    const auto [entry, is_new] = indexes_.try_emplace(std::move(state), states_.size());
    if (!is_new) return entry->second;
    states_.push_back(&entry->first);
    std::vector<bool>& match_results = match_results_.emplace_back();
    for (std::size_t i = 0; i < automata_.size(); ++i)
      match_results.push_back(automata_[i].accepts(entry->first.second[i], entry->first.first));
    return entry->second;
  }

  // The sequence of layers is eventually periodic, so large lengths reuse the layers of the cycle.
  std::optional<std::size_t> find_layer_index(std::int64_t signed_length) {
    const auto length = static_cast<std::size_t>(signed_length);
    while (!cycle_start_ && length >= layers_.size()) {
      Layer& last = layers_.back();
      work_ += last.states.size() * alphabet_.size() + 1;
      if (work_ > kMaxLayerWork) return std::nullopt;
      Layer next;
      for (const std::uint32_t state : last.states) {
        for (std::size_t i = 0; i < next_[state].size(); ++i) {
          if (last.predecessors.try_emplace(next_[state][i], state, alphabet_[i]).second)
            next.states.push_back(next_[state][i]);
        }
      }
      std::vector<std::uint32_t> sorted = next.states;
      std::ranges::sort(sorted);
      if (const auto [same, is_new] = layer_indexes_.try_emplace(std::move(sorted), layers_.size());
          is_new) {
        layers_.push_back(std::move(next));
      } else {
        cycle_start_ = same->second;
      }
    }
    if (length < layers_.size() || !cycle_start_) return length;
    return *cycle_start_ + (length - *cycle_start_) % (layers_.size() - *cycle_start_);
  }

  std::string build_string(std::uint32_t state, std::int64_t length) {
    std::u32string text(static_cast<std::size_t>(length), U' ');
    while (length-- > 0) {
      std::tie(state, text[static_cast<std::size_t>(length)]) =
          layers_[find_layer_index(length).value_or(0)].predecessors.at(state);
    }
    return to_utf8(text);
  }

  std::vector<Automaton> automata_;
  std::u32string alphabet_;
  std::map<State, std::uint32_t> indexes_;
  std::vector<const State*> states_;
  std::vector<std::vector<bool>> match_results_;
  std::vector<std::vector<std::uint32_t>> next_;
  std::vector<Layer> layers_{{.states = {0}}};
  std::map<std::vector<std::uint32_t>, std::size_t> layer_indexes_;
  std::optional<std::size_t> cycle_start_;
  std::size_t work_ = 0;
  bool is_complete_ = true;
};

Samples generate_strings(const std::vector<std::string>& literals,
                         const std::set<std::string>& patterns, std::set<std::int64_t> sizes) {
  Samples samples;
  std::vector<Automaton> automata;
  if (!literals.empty()) automata.push_back(Automaton::from_literals(literals));
  for (const std::string& pattern : patterns) {
    if (auto automaton = Automaton::from_pattern(pattern)) {
      automata.push_back(*std::move(automaton));
    } else {
      samples.are_complete = false;
    }
  }
  ProductAutomaton product(std::move(automata));
  sizes.insert({0, kMaxSize});
  for (std::int64_t min_length = 0; const std::int64_t max_length : sizes) {
    product.add_shortest_strings(min_length, max_length, samples);
    min_length = max_length + 1;
  }
  samples.are_complete = samples.are_complete && product.is_complete();
  return samples;
}

}  // namespace

void add_strings(const BoundaryValues& boundaries, Samples& samples) {
  std::vector<std::string> literals;
  for (const Value& constant : boundaries.constants) {
    if (constant.is_string() && !std::ranges::contains(literals, constant.text()))
      literals.push_back(constant.text());
  }
  for (const std::string& text : literals) samples.add_value(text);
  // Results are cached, because many fields of a CRD have the same constraints.
  constexpr std::size_t kMaxCached = 500;
  thread_local std::map<
      std::tuple<std::vector<std::string>, std::set<std::string>, std::set<std::int64_t>>, Samples>
      cache;
  if (cache.size() == kMaxCached) cache.clear();
  const auto [entry, is_new] = cache.try_emplace({literals, boundaries.patterns, boundaries.sizes});
  if (is_new) entry->second = generate_strings(literals, boundaries.patterns, boundaries.sizes);
  samples.values.append_range(entry->second.values);
  samples.are_complete = samples.are_complete && entry->second.are_complete;
}

}  // namespace crdsmith::sampling
