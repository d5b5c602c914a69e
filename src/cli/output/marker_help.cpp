#include "cli/output/marker_help.hpp"

#include <fmt/format.h>

#include "cli/output/console.hpp"

namespace crdsmith::cli {
namespace {

std::vector<std::string> get_marker_target_names(unsigned targets) {
  std::vector<std::string> names;
  if ((targets & markers::kPackage) != 0) names.emplace_back("package");
  if ((targets & (markers::kType | markers::kKind)) != 0) names.emplace_back("type");
  if ((targets & markers::kField) != 0) names.emplace_back("field");
  return names;
}

// Returns controller-gen's names for the value type of `parameter` and for the item type, if there
// is one.
std::pair<std::string_view, std::string_view> get_parameter_type_names(
    const markers::Parameter& parameter) {
  using enum markers::Parameter::Type;
  switch (parameter.type) {
    case String:
      return {"string", ""};
    case Strings:
      return {"slice", "string"};
    case Integer:
      return {"int", ""};
    case Boolean:
      return {"bool", ""};
    case AnyList:
      return {"slice", "any"};
    case Json:
      return {"raw", ""};
    default:
      return {"any", ""};
  }
}

Value serialize_marker_parameter(const markers::Parameter& parameter) {
  const auto [type, item_type] = get_parameter_type_names(parameter);
  Value field = Value::map({{"name", parameter.name},
                            {"type", type},
                            {"optional", parameter.is_optional},
                            {"summary", ""}});
  if (!item_type.empty())
    field.ensure("itemType") = Value::map({{"type", item_type}, {"optional", false}});
  return field;
}

Value serialize_help_category(const HelpCategory& category) {
  Value entries = Value::list();
  for (const markers::MarkerDefinition& definition : category.second.get_definitions()) {
    for (const std::string& target : get_marker_target_names(definition.targets)) {
      Value entry = Value::map({{"name", definition.name},
                                {"target", target},
                                {"summary", definition.help},
                                {"category", category.first}});
      for (const markers::Parameter& parameter : definition.parameters)
        entry.ensure("fields").append(serialize_marker_parameter(parameter));
      entries.append(std::move(entry));
    }
  }
  return Value::map({{"category", category.first}, {"markers", std::move(entries)}});
}

std::string format_marker_help(const markers::MarkerDefinition& definition, HelpLevel level,
                               std::string_view prefix) {
  std::string text = fmt::format("  {}{}", prefix, format_usage(definition));
  if (level == HelpLevel::Usage) return text;
  text += "\n      " + definition.help;
  if (level == HelpLevel::Summary) return text;
  if (!prefix.empty())
    text += "\n      Applies to: " + join_strings(get_marker_target_names(definition.targets));
  for (const markers::Parameter& parameter : definition.parameters) {
    const auto [type, item_type] = get_parameter_type_names(parameter);
    text += fmt::format("\n      {}: {}, {}", parameter.name.empty() ? "value" : parameter.name,
                        item_type.empty() ? std::string(type) : fmt::format("[]{}", item_type),
                        parameter.is_optional ? "optional" : "required");
  }
  return text;
}

}  // namespace

void print_marker_help(std::span<const HelpCategory> categories, HelpLevel level,
                       std::string_view prefix) {
  if (level == HelpLevel::Json) {
    Value list = Value::list();
    for (const HelpCategory& category : categories) list.append(serialize_help_category(category));
    print_json(list);
    return;
  }
  for (const auto& [title, registry] : categories) {
    print_line(Stream::Results, title + ":");
    for (const markers::MarkerDefinition& definition : registry.get_definitions())
      print_line(Stream::Results, format_marker_help(definition, level, prefix));
  }
}

}  // namespace crdsmith::cli
