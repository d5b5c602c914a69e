#include "cel/library/function_table.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace crdsmith::cel {
namespace {

using Table = std::unordered_map<std::string_view, std::vector<Function>>;

constexpr auto kKinds =
    std::to_array<std::pair<std::string_view, Kind>>({{"dyn", Kind::Dyn},
                                                      {"null", Kind::Null},
                                                      {"bool", Kind::Bool},
                                                      {"int", Kind::Int},
                                                      {"uint", Kind::Uint},
                                                      {"double", Kind::Double},
                                                      {"string", Kind::String},
                                                      {"bytes", Kind::Bytes},
                                                      {"duration", Kind::Duration},
                                                      {"timestamp", Kind::Timestamp},
                                                      {"list", Kind::List},
                                                      {"map", Kind::Map},
                                                      {"optional", Kind::Optional},
                                                      {"type", Kind::Type}});

std::string_view consume_until(std::string_view& text, std::string_view delimiters) {
  const std::string_view consumed = text.substr(0, text.find_first_of(delimiters));
  text.remove_prefix(consumed.size());
  return consumed;
}

void parse_type_list(std::string_view& text, std::vector<Type>& types);

Type parse_signature_type(std::string_view& text) {
  const std::string_view name = consume_until(text, "(),>");
  const auto known = std::ranges::find_if(kKinds, [&](const auto& it) { return it.first == name; });
  if (known == kKinds.end())
    return {name.size() == 1 ? Kind::Parameter : Kind::Opaque, std::string(name)};
  Type type{known->second};
  if (text.starts_with('(')) parse_type_list(text, type.parameters);
  return type;
}

void parse_type_list(std::string_view& text, std::vector<Type>& types) {
  while (!text.starts_with(')')) {
    text.remove_prefix(text.starts_with(", ") ? 2 : 1);
    if (!text.starts_with(')')) types.push_back(parse_signature_type(text));
  }
  text.remove_prefix(1);
}

void register_library(const VersionedLibrary& library, Table& table) {
  for (const Overload& overload : library.overloads) {
    std::string_view text = overload.signature;
    Function function{.overload = &overload,
                      .is_method = text.starts_with('<'),
                      .condition = library.is_declared};
    if (function.is_method) {
      text.remove_prefix(1);
      function.parameters.push_back(parse_signature_type(text));
      text.remove_prefix(std::string_view(">.").size());
    }
    const std::string_view name = consume_until(text, "(");
    parse_type_list(text, function.parameters);
    text.remove_prefix(std::string_view(" -> ").size());
    function.result = parse_signature_type(text);
    table[name].push_back(std::move(function));
  }
}

const Table& get_function_table() {
  static const Table kTable = [] {
    Table table;
    for (const VersionedLibrary& library : get_libraries()) register_library(library, table);
    return table;
  }();
  return kTable;
}

bool is_instance(const Datum& value, const Type& type) {
  if (type.kind == Kind::Dyn || type.kind == Kind::Parameter) return true;
  if (type.kind == Kind::Map && value.get_kind() == Kind::Object) return true;
  if (type.kind != value.get_kind()) return false;
  if (type.kind == Kind::Opaque) return type.name == value.get_type_name();
  // As in the API server, the first item of a list selects the overload.
  if (type.kind != Kind::List || type.parameters.front().kind >= Kind::Dyn ||
      value.get_element_count() == 0)
    return true;
  return is_instance(value.at(0), type.parameters.front());
}

}  // namespace

bool Function::accepts_arguments(Arguments arguments) const {
  return std::ranges::equal(arguments, parameters, is_instance);
}

std::span<const Function> find_functions(std::string_view name) {
  const Table& table = get_function_table();
  const auto found = table.find(name);
  return found != table.end() ? std::span(found->second) : std::span<const Function>();
}

bool has_function(std::string_view name, Environment environment) {
  return std::ranges::any_of(find_functions(name), [&](const Function& function) {
    return function.is_declared(environment);
  });
}

std::vector<std::string_view> get_function_names(Environment environment) {
  std::vector<std::string_view> names;
  for (const auto& [name, functions] : get_function_table()) {
    if (has_function(name, environment)) names.push_back(name);
  }
  return names;
}

}  // namespace crdsmith::cel
