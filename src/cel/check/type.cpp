#include "cel/check/type.hpp"

#include <array>
#include <string_view>
#include <utility>

namespace crdsmith::cel {

std::string Type::to_string() const {
  static constexpr std::array<std::string_view, std::to_underlying(Kind::Parameter) + 1> kNames = {
      "!error!",  "null",  "bool",          "int",       "uint", "double",
      "string",   "bytes", "duration",      "timestamp", "list", "map",
      "selfType", "type",  "optional_type", "",          "dyn",  ""};
  std::string text = name + std::string(kNames[std::to_underlying(kind)]);
  if (parameters.empty()) return text;
  std::vector<std::string> inner;
  inner.reserve(parameters.size());
  for (const Type& parameter : parameters) inner.push_back(parameter.to_string());
  return text + "(" + join_strings(inner) + ")";
}

}  // namespace crdsmith::cel
