#include "cli/flags/introspection.hpp"

#include <algorithm>
#include <set>

namespace crdsmith::cli {
namespace {

// CLI11 exposes validators only as a suffix of the type name, as in "TEXT:{text,json}" and
// "UINT:UINT in [0 - 9]". Returns the type name and that suffix.
std::pair<std::string, std::string> split_type_name(const CLI::Option& option) {
  const std::string text = option.get_type_name();
  std::size_t colon = text.find(':');
  // The colon of "NAME[:PORT]" is part of the type name.
  while (colon != std::string::npos && colon > 0 && text[colon - 1] == '[')
    colon = text.find(':', colon + 1);
  if (colon == std::string::npos) return {text, ""};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

// Returns the text between `open` and `close` in the validators of `option`, or an empty string.
std::string find_validator_text(const CLI::Option& option, char open, char close) {
  const std::string validators = split_type_name(option).second;
  const std::size_t start = validators.find(open);
  if (start == std::string::npos) return "";
  return validators.substr(start + 1, validators.find(close, start) - start - 1);
}

std::string format_option_names(const std::set<CLI::Option*>& options) {
  std::vector<std::string> names;
  names.reserve(options.size());
  for (const CLI::Option* option : options) names.push_back(option->get_name());
  std::ranges::sort(names);
  return join_strings(names);
}

}  // namespace

std::vector<const CLI::Option*> get_visible_options(const CLI::App& app) {
  return app.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

std::vector<std::string> get_flag_names(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

std::vector<std::string> get_allowed_values(const CLI::Option& option) {
  return split_nonempty_parts(find_validator_text(option, '{', '}'), ',');
}

std::string get_value_name(const CLI::Option& option) {
  if (!option.nonpositional() || !takes_value(option)) return "";
  std::string name = split_type_name(option).first;
  if (name == "INT" || name == "UINT" || name == "FLOAT") return "N";
  if (name.empty() || name == "TEXT") return "VALUE";
  return name;
}

std::string format_option_description(const CLI::Option& option) {
  std::vector<std::string> constraints;
  if (option.get_required()) constraints.emplace_back("required");
  if (const std::vector<std::string> values = get_allowed_values(option); !values.empty())
    constraints.push_back("values: " + join_strings(values));
  if (const std::string range = find_validator_text(option, '[', ']'); !range.empty())
    constraints.push_back(replace_all(range, " - ", " to "));
  if (takes_value(option) && !option.get_default_str().empty())
    constraints.push_back("default " + option.get_default_str());
  if (!option.get_needs().empty())
    constraints.push_back("requires " + format_option_names(option.get_needs()));
  if (!option.get_excludes().empty())
    constraints.push_back("conflicts with " + format_option_names(option.get_excludes()));
  const std::string& description = option.get_description();
  if (constraints.empty()) return description;
  // Inserts `constraints` into a trailing parenthesized suffix of `description`, such as "(default
  // 90s)".
  if (description.ends_with(')'))
    return description.substr(0, description.size() - 1) + "; " + join_strings(constraints, "; ") +
           ")";
  return description + " (" + join_strings(constraints, "; ") + ")";
}

}  // namespace crdsmith::cli
