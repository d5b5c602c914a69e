#pragma once

#include <cstdint>
#include <random>

#include "value/value.hpp"

namespace crdsmith::testing {

// Generates structural schemas that the API server accepts, and values that match them.
class RandomSchemas {
 public:
  explicit RandomSchemas(std::uint32_t seed) : engine_(seed) {}

  // Returns a schema of type object.
  Value make_schema() { return make_object_schema(3); }
  // Removes properties, and toggles nullable and x-kubernetes-preserve-unknown-fields. Types do not
  // change.
  Value mutate_schema(Value schema);
  Value make_value(const Value& schema);

 private:
  bool draw_boolean_with_odds(unsigned count) { return engine_() % count == 0; }
  Value make_any_schema(int depth);
  Value make_object_schema(int depth);

  std::mt19937 engine_;
};

}  // namespace crdsmith::testing
