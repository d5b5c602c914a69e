#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "value/value.hpp"

namespace crdsmith::testing {

// A seeded random generator whose results are the same with every standard library.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  std::size_t pick_random_index(std::size_t count) { return engine_() % count; }
  bool draw_boolean_with_odds(std::size_t count) { return pick_random_index(count) == 0; }
  std::string pick_text(std::initializer_list<const char*> texts) {
    return texts.begin()[pick_random_index(texts.size())];
  }
  const Value& pick_item(const Value& list) {
    return list.items()[pick_random_index(list.items().size())];
  }

 private:
  std::mt19937 engine_;
};

}  // namespace crdsmith::testing
