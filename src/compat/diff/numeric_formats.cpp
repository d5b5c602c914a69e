#include "compat/diff/numeric_formats.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <limits>

#include "k8s/release_changes.hpp"
#include "validation/object/numbers.hpp"

namespace crdsmith::compat {

using schema::Schema;

bool enforces_numeric_format(const Schema& node, k8s::KubernetesVersion kubernetes_version) {
  return node.type == Schema::Type::Number && !node.is_int_or_string &&
         k8s::has_change(kubernetes_version, k8s::Change::NumericFormats);
}

Schema make_numeric_type(const Schema& node) {
  return {.type = Schema::Type::Number, .is_integer = node.is_integer, .format = node.format};
}

std::vector<Value> get_numeric_format_limits(const Schema& node) {
  using Int32 = std::numeric_limits<std::int32_t>;
  if (node.is_integer && node.format == "int32") return {Int32::min(), Int32::max()};
  if (node.is_integer || node.format != "float") return {};
  // 3.4028235e38 exceeds the maximum float32 but rounds to that maximum. 1e39 overflows float32.
  std::vector<Value> limits;
  for (const double limit : {3.4028235e38, 1e39}) limits.insert(limits.end(), {limit, -limit});
  return limits;
}

std::optional<std::string> describe_unrepresentable_limit(
    const Schema& node, k8s::KubernetesVersion kubernetes_version) {
  if (!enforces_numeric_format(node, kubernetes_version)) return std::nullopt;
  const validation::NumericRange range = validation::get_numeric_range(
      node.is_integer ? "integer" : "number", node.format, kubernetes_version);
  const auto get_limit = [](const schema::Bound& bound) { return bound.limit; };
  for (const auto& [name, limit] : {std::pair("minimum", node.minimum.transform(get_limit)),
                                    {"maximum", node.maximum.transform(get_limit)},
                                    {"multipleOf", node.multiple_of}}) {
    if (!limit || validation::fits_numeric_range(*limit, range)) continue;
    const bool has_format = !get_numeric_format_limits(node).empty();
    return fmt::format("the {} {} does not fit {}", name, *limit,
                       has_format ? "the format " + node.format : "the type integer");
  }
  return std::nullopt;
}

}  // namespace crdsmith::compat
