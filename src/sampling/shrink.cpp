#include "sampling/shrink.hpp"

#include <vector>

namespace crdsmith::sampling {

void shrink_value(Value& value, const std::function<bool()>& is_still_failing) {
  // A failure with a list of more than kMaxItems items usually depends on the list's length.
  constexpr std::size_t kMaxItems = 8;
  if (value.items().size() > kMaxItems || value.members().size() > kMaxItems * kMaxItems) return;
  const Value before = value;
  for (const Member& member : before.members()) {
    value.erase(member.key);
    if (!is_still_failing())
      shrink_value(value.ensure(member.key) = member.value, is_still_failing);
  }
  for (std::size_t i = value.items().size(); i-- > 0;) {
    Value original_list = value;
    std::vector<Value> items(std::from_range, value.items());
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(i));
    value = Value::list(std::move(items));
    if (is_still_failing()) continue;
    value = std::move(original_list);
    shrink_value(value.items()[i], is_still_failing);
  }
}

}  // namespace crdsmith::sampling
