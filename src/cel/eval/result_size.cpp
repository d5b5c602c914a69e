#include <fmt/format.h>

#include <algorithm>

#include "cel/library/overload.hpp"

namespace crdsmith::cel {
namespace {

// Tracks the size and depth of a result against their limits.
class ResultBudget {
 public:
  bool charge_value(const Datum& datum, std::size_t depth) {
    if (const Value* stored = datum.get_wrapped_value()) return charge_value(*stored, depth);
    if (datum.get_kind() == Kind::Optional && datum.get_optional() != nullptr)
      return charge_node(0, depth) && charge_value(*datum.get_optional(), depth + 1);
    const bool is_text = datum.get_kind() == Kind::String || datum.get_kind() == Kind::Bytes;
    if (!charge_node(is_text ? datum.get_text().size() : 0, depth)) return false;
    if (datum.get_kind() != Kind::List && datum.get_kind() != Kind::Map) return true;
    for (std::size_t i = 0; i < datum.get_element_count(); ++i) {
      if (datum.get_kind() == Kind::Map && !charge_value(datum.get_key(i), depth)) return false;
      if (!charge_value(datum.at(i), depth + 1)) return false;
    }
    return true;
  }

 private:
  bool charge_value(const Value& value, std::size_t depth) {
    return charge_node(value.text().size(), depth) &&
           std::ranges::all_of(value.items(),
                               [&](const Value& item) { return charge_value(item, depth + 1); }) &&
           std::ranges::all_of(value.members(), [&](const Member& member) {
             return charge_node(member.key.size(), depth) && charge_value(member.value, depth + 1);
           });
  }

  bool charge_node(std::size_t text_bytes, std::size_t depth) {
    used_bytes_ += sizeof(Value) + text_bytes;
    return used_bytes_ <= kMaxResultBytes && depth < kMaxDepth &&
           Arena::get_current_arena().consume_step();
  }

  std::size_t used_bytes_ = 0;
};

}  // namespace

bool is_within_result_limits(const Datum& datum) { return ResultBudget().charge_value(datum, 0); }

std::string format_size_limit_message() {
  return fmt::format("the result would exceed {} MiB", kMaxResultBytes >> 20U);
}

}  // namespace crdsmith::cel
