#include <fmt/format.h>

#include <limits>

#include "compat/diff/obligations.hpp"

namespace crdsmith::compat {

std::vector<Obligation> compare_scale_subresources(const Value& old_scale, const Value& new_scale) {
  using schema::Schema;
  constexpr std::int32_t kMaxReplicas = std::numeric_limits<std::int32_t>::max();
  static const auto kReplicas =
      std::make_shared<const Schema>(Schema{.type = Schema::Type::Number,
                                            .is_integer = true,
                                            .minimum = schema::Bound{0},
                                            .maximum = schema::Bound{kMaxReplicas}});
  static const auto kSelector =
      std::make_shared<const Schema>(Schema{.type = Schema::Type::String});
  std::vector<Obligation> obligations;
  for (const auto& [key, json_path] : new_scale.members()) {
    if (json_path.text().empty() || json_path == old_scale[key]) continue;
    const bool is_selector = key == "labelSelectorPath";
    const std::vector<std::string> fields = split_nonempty_parts(json_path.text(), '.');
    obligations.push_back(
        {.kind = Obligation::Kind::IsValidScaleField,
         .path = Path().append_keys(fields),
         .in_list = std::vector(fields.size(), false),
         .message = fmt::format(
             "as the {} of the scale subresource, it must now be {}", key,
             is_selector ? "a string" : fmt::format("an integer from 0 to {}", kMaxReplicas)),
         .keywords = is_selector ? kSelector : kReplicas});
  }
  return obligations;
}

}  // namespace crdsmith::compat
