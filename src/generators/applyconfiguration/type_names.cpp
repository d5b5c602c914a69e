#include "generators/applyconfiguration/type_names.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

// Returns the text before the element type, such as "[]" or "map[string]".
std::string format_type_constructor(const FieldType& type, AliasedImports& imports) {
  if (type.kind == FieldType::Kind::Pointer) return "*";
  if (type.kind == FieldType::Kind::Map)
    return fmt::format("map[{}]", format_api_type(type.operands.front(), imports));
  return fmt::format("[{}]", type.name);
}

}  // namespace

std::string to_exported_name(std::string_view name) {
  std::string exported(name);
  if (!name.empty() && formats::is_lower(name.front()))
    exported.front() = static_cast<char>(name.front() - 'a' + 'A');
  return exported;
}

std::string format_apply_type_name(std::string_view name) {
  return to_exported_name(name) + "ApplyConfiguration";
}

std::string format_api_type(const FieldType& type, AliasedImports& imports) {
  if (type.kind != FieldType::Kind::Name && type.package.empty()) {
    // The key's package must be imported before the element's.
    const std::string constructor = format_type_constructor(type, imports);
    return constructor + format_api_type(type.get_element(), imports);
  }
  std::string name = imports.qualify_name(type.package, type.name);
  if (type.kind != FieldType::Kind::Name || type.operands.empty()) return name;
  std::vector<std::string> arguments;
  arguments.reserve(type.operands.size());
  for (const FieldType& operand : type.operands)
    arguments.push_back(format_api_type(operand, imports));
  return fmt::format("{}[{}]", name, join_strings(arguments));
}

std::string format_apply_type(const FieldType& type, AliasedImports& imports) {
  if (type.has_apply_configuration())
    return imports.qualify_name(type.apply_package, format_apply_type_name(type.name));
  if (!type.is_slice_or_map() || !type.get_element().has_apply_configuration())
    return format_api_type(type, imports);
  const std::string constructor = format_type_constructor(type, imports);
  return constructor + format_apply_type(type.get_element(), imports);
}

}  // namespace crdsmith::generators
