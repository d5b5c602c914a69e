#pragma once

#include <functional>

#include "value/value.hpp"

namespace crdsmith::sampling {

// Removes members and items from `value`, and keeps each removal after which `is_still_failing`
// returns true.
void shrink_value(Value& value, const std::function<bool()>& is_still_failing);

}  // namespace crdsmith::sampling
