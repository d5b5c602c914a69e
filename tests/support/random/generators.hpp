#pragma once

#include <rapidcheck.h>

#include "support/printers.hpp"
#include "value/value.hpp"

// These functions use RapidCheck generators, so they must be called inside a property.
namespace crdsmith::testing {

inline int generate_bounded_int(int limit) {
  return *rc::gen::resize(100, rc::gen::inRange(0, limit));
}

// Returns one of only three keys, so that two generated trees often have keys in common.
inline std::string generate_key() {
  return std::string(1, static_cast<char>('a' + generate_bounded_int(3)));
}

inline Value generate_scalar() {
  switch (generate_bounded_int(5)) {
    case 0:
      return {};
    case 1:
      return generate_bounded_int(2) == 0;
    case 2:
      return *rc::gen::arbitrary<std::int64_t>();
    case 3:
      return *rc::gen::arbitrary<double>();
    default:
      return *rc::gen::element<std::string>("", "on", "010", "a\"b\\", "line\nbreak\t", "é☃😀",
                                            "\x01");
  }
}

inline Value generate_any_value(int depth = 3) {
  const int shape = depth == 0 ? 0 : generate_bounded_int(4);
  if (shape == 0) return generate_scalar();
  Value container = shape == 1 ? Value::list() : Value::map();
  for (int remaining_count = generate_bounded_int(4); remaining_count > 0; --remaining_count) {
    if (shape == 1) {
      container.append(generate_any_value(depth - 1));
    } else {
      container.ensure(generate_key()) = generate_any_value(depth - 1);
    }
  }
  return container;
}

}  // namespace crdsmith::testing
