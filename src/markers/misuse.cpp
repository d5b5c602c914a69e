#include "markers/misuse.hpp"

#include <fmt/format.h>

#include "base/option_name.hpp"
#include "markers/corrections.hpp"

namespace crdsmith::markers {
namespace {

std::string format_placement(unsigned targets) {
  if (targets == kPackage) return "outside all declarations, with a blank line after it";
  std::vector<std::string> descriptions;
  if ((targets & kField) != 0) descriptions.emplace_back("a field");
  if ((targets & kType) != 0) descriptions.emplace_back("a type");
  if ((targets & kKind) != 0)
    descriptions.emplace_back("a struct that embeds TypeMeta and ObjectMeta");
  if ((targets & kPackage) != 0) descriptions.emplace_back("the package clause");
  return "in the comments just above " + join_strings(descriptions, " or ");
}

// Returns the text to suggest for `correction`. The message of an error is a hint for the user.
Result<std::string> check_correction(const Correction& correction,
                                     const golang::SourceLocation& location, unsigned target,
                                     const SuggestionCheck& check) {
  const MarkerDefinition& definition = *correction.definition;
  const auto make_hint = [](std::string_view similar_marker, std::string_view reason) {
    return make_bad_input_error(fmt::format("+{} is similar, but {}", similar_marker, reason));
  };
  if ((definition.targets & target) == 0)
    return make_hint(definition.name, "belongs " + format_placement(definition.targets));
  auto arguments = parse_arguments(correction.text, definition.name, definition.parameters);
  if (!arguments) return make_hint(format_usage(definition), arguments.error().message);
  if (!check) return correction.text;
  auto text = check({&definition, *std::move(arguments), location}, correction.text);
  if (!text) return make_hint(definition.name, text.error().message);
  return text;
}

}  // namespace

std::optional<Misuse> diagnose_misuse(const Registry& registry,
                                      const golang::SourceLocation& location, unsigned target,
                                      const SuggestionCheck& check) {
  const std::string_view text = location.text.substr(1);
  if (const MarkerDefinition* misplaced = registry.find_definition(text)) {
    // Kubernetes' validation generator accepts its tags on more targets.
    if (text.starts_with("k8s:")) return std::nullopt;
    return Misuse{misplaced, fmt::format("+{} has no effect here", misplaced->name),
                  "put it " + format_placement(misplaced->targets)};
  }
  if (registry.is_ignored(text)) return std::nullopt;
  const std::vector<Correction> corrections = find_corrections(registry, text);
  if (corrections.empty() && !registry.is_in_reserved_namespace(text)) return std::nullopt;
  Misuse misuse{nullptr, fmt::format("unknown marker +{}", get_candidate_names(text).first),
                fmt::format("crdsmith gen {} lists them", format_option("markers"))};
  for (const Correction& correction : corrections) {
    const Result<std::string> suggestion = check_correction(correction, location, target, check);
    if (!suggestion && misuse.definition != nullptr) continue;
    misuse.definition = correction.definition;
    misuse.hint =
        suggestion ? fmt::format("did you mean +{}?", *suggestion) : suggestion.error().message;
    if (suggestion) break;
  }
  return misuse;
}

}  // namespace crdsmith::markers
