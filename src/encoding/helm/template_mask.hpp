#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "value/value.hpp"

// Masks the actions of a Helm template, so that it can be parsed and edited as YAML.
namespace crdsmith {

class TemplateSyntax;

// A value that depends on template actions is read as a string with their source text, in which
// each action is enclosed in these markers.
inline constexpr std::string_view kTemplated = "\u27E6{{";
inline constexpr std::string_view kTemplatedEnd = "}}\u27E7";

inline bool is_templated(const Value& value) { return value.text().contains(kTemplated); }

// Whether `file` is below the templates directory of a chart.
bool is_chart_template(const std::filesystem::path& file);

// Returns a YAML text of the same length as `text`. A standalone action is replaced by whitespace
// or a comment, and any other action by a sequence of ^ characters.
std::string mask_template_actions(std::string_view text, const TemplateSyntax& syntax);

}  // namespace crdsmith
