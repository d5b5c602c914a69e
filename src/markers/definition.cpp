#include "markers/definition.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/text.hpp"

namespace crdsmith::markers {

std::string format_usage(const MarkerDefinition& definition) {
  static constexpr std::array kValues = {"TEXT",  "A;B", "INTEGER", "NUMBER", "true|false",
                                         "VALUE", "A;B", "JSON",    "TEXT"};
  std::string usage = definition.name;
  for (char separator = ':'; const Parameter& parameter : definition.parameters) {
    const char* value = kValues.at(std::to_underlying(parameter.type));
    if (parameter.name.empty()) return fmt::format("{}={}", usage, value);
    const std::string argument =
        fmt::format("{}{}={}", std::exchange(separator, ','), parameter.name, value);
    usage += parameter.is_optional ? "[" + argument + "]" : argument;
  }
  return usage;
}

std::string_view get_marker_text(std::string_view comment) {
  const std::string_view body = strip_whitespace(comment.substr(2));
  return comment[1] == '/' && body.starts_with('+') ? body.substr(1) : std::string_view();
}

}  // namespace crdsmith::markers
