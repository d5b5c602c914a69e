#include "cel/library/libraries.hpp"

#include <array>
#include <vector>

#include "cel/eval/release.hpp"
#include "cel/program.hpp"

namespace crdsmith::cel {
namespace {

// A list may refer to another list many times, so each visited value increments `steps`.
std::uint64_t compute_deep_cost(const Datum& value, std::uint64_t& steps) {
  if (value.get_kind() == Kind::String || value.get_kind() == Kind::Bytes)
    return value.get_text().size() / 10;
  const bool has_keys = is_map(value.get_kind());
  if (!has_keys && value.get_kind() != Kind::List) return 1;
  std::uint64_t cost = 0;
  for (std::size_t i = 0; i < value.get_element_count() && cost <= kCallCostLimit; ++i) {
    if (++steps > kObjectCostLimit) return kCallCostLimit + 1;
    cost += compute_deep_cost(value.at(i), steps) +
            (has_keys ? compute_deep_cost(value.get_key(i), steps) : 0);
  }
  return cost;
}

template <k8s::Change change>
bool has_library(Environment environment) {
  return k8s::has_change(environment.get_library_version(), change);
}

// Returns whether `environment` has the cel-go change `change`, which applies to new and stored
// expressions in the same release.
template <k8s::Change change>
bool has_core_change(Environment environment) {
  return k8s::has_change(environment.version, change);
}

}  // namespace

std::span<const VersionedLibrary> get_libraries() {
  using enum k8s::Change;
  static const auto kLibraries = std::to_array<VersionedLibrary>({
      {get_operator_library()},
      {get_optional_library()},
      {get_optional_list_library(), has_core_change<CelOptionalLists>},
      {get_regex_library()},
      {get_conversion_library()},
      {get_int_duration_library(),
       [](Environment environment) { return !has_core_change<CelNoIntDuration>(environment); }},
      {get_time_library()},
      {get_string_library()},
      {get_string_format_library()},
      {get_list_library()},
      {get_includes_library(), has_library<CelIncludes>},
      {get_list_extension_library(), has_library<CelListExtensions>},
      {get_set_library()},
      {get_url_library()},
      {get_network_library(), has_library<CelNetworks>},
      {get_network_mask_library(), has_library<CelCidrIsMask>},
      {get_named_format_library(), has_library<CelNamedFormats>},
      {get_quantity_library()},
      {get_semver_library(), has_library<CelSemver>},
      {get_authorization_library()},
  });
  return kLibraries;
}

std::uint64_t get_core_traversal_cost(std::uint64_t size) {
  return is_change_active(k8s::Change::CostRounding) ? (size + 9) / 10 : get_traversal_cost(size);
}

std::uint64_t get_core_pass_cost(Arguments arguments, const Datum&) {
  return get_core_traversal_cost(arguments[0].get_cost_size());
}

std::uint64_t get_one_pass_cost(Arguments arguments, const Datum&) {
  return get_traversal_cost(arguments[0].get_cost_size());
}

std::uint64_t get_two_pass_cost(Arguments arguments, const Datum&) {
  return get_traversal_cost(2 * arguments[0].get_cost_size());
}

std::uint64_t get_deep_pass_cost(Arguments arguments, const Datum&) {
  std::uint64_t steps = 0;
  return compute_deep_cost(arguments[0], steps);
}

Datum make_string_list(std::span<const std::string> texts) {
  std::vector<Datum> items;
  items.reserve(texts.size());
  for (const std::string& text : texts) items.push_back(Datum::make_string(text));
  return Datum::make_list(items);
}

}  // namespace crdsmith::cel
