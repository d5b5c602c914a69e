#include "markers/corrections.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::markers {
namespace {

constexpr std::size_t kWrongSeparatorDistance = 2;
constexpr std::size_t kWrongPrefixDistance = 3;
constexpr std::size_t kUnrelatedDistance = 4;

// Short names and k8s: names have a low maximum edit distance, because +enum and +k8s:minItems are
// valid markers of other tools.
std::size_t get_max_distance(std::string_view name) {
  if (name.starts_with("k8s:")) return 1;
  if (name.contains(':')) return 3;
  return name.size() > 6 ? 2 : 0;
}

std::string_view get_last_segment(std::string_view name) {
  return name.substr(name.rfind(':') + 1);
}

// Both names must be lowercase. The result is exact only below `kUnrelatedDistance`.
std::size_t compute_name_distance(std::string_view written_name, std::string_view name) {
  // The difference in length is a lower bound that excludes most names.
  std::size_t distance = std::abs(std::ssize(written_name) - std::ssize(name));
  if (distance < kUnrelatedDistance) distance = compute_edit_distance(written_name, name);
  // Detects +kubebuilder:MaxLength and +kubebuilder:validation:listType.
  const bool has_wrong_prefix = written_name.starts_with("kubebuilder:") &&
                                get_last_segment(written_name) == get_last_segment(name) &&
                                !name.contains(":items:");
  return has_wrong_prefix ? std::min(distance, kWrongPrefixDistance) : distance;
}

// `suffix` is the text after the misspelled name, including the separator.
std::string format_correction(const MarkerDefinition& definition, std::string_view suffix) {
  if (suffix.empty()) return definition.name;
  const std::string_view arguments = strip_whitespace(suffix.substr(1));
  if (definition.parameters.empty() && (suffix.front() == ' ' || arguments == "true"))
    return definition.name;
  return fmt::format("{}{}{}", definition.name, has_named_parameters(definition) ? ':' : '=',
                     arguments);
}

}  // namespace

std::vector<Correction> find_corrections(const Registry& registry, std::string_view text) {
  text = strip_whitespace(text);
  const std::string lowercase_text = to_lowercase(text);
  const auto [full_name, name_prefix] = get_candidate_names(lowercase_text);
  std::size_t best_distance = get_max_distance(full_name);
  std::vector<Correction> corrections;
  for (const MarkerDefinition& definition : registry.get_definitions()) {
    if (definition.name.starts_with("k8s:") != full_name.starts_with("k8s:")) continue;
    const std::string name = to_lowercase(definition.name);
    std::string_view written_name =
        has_named_parameters(definition) && !name_prefix.empty() ? name_prefix : full_name;
    std::size_t distance = compute_name_distance(written_name, name);
    // Detects +kubebuilder:validation:MaxLength:5, and +optional followed by prose.
    if (distance >= kWrongSeparatorDistance && full_name.size() > name.size() &&
        full_name.starts_with(name) && std::string_view(":,; ").contains(full_name[name.size()])) {
      distance = kWrongSeparatorDistance;
      written_name = name;
    }
    if (distance > best_distance) continue;
    if (distance < best_distance) corrections.clear();
    best_distance = distance;
    corrections.emplace_back(&definition,
                             format_correction(definition, text.substr(written_name.size())));
  }
  return corrections;
}

}  // namespace crdsmith::markers
