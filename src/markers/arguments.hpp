#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "value/value.hpp"

// The syntax that controller-gen's markers and command-line options share.
namespace crdsmith::markers {

struct Parameter {
  // A Raw argument is the rest of the marker, unparsed.
  enum class Type : std::uint8_t {
    String,
    Strings,
    Integer,
    Number,
    Boolean,
    Any,
    AnyList,
    Json,
    Raw
  };

  std::string_view name;  // Empty for the unnamed argument of a marker such as +listType=map.
  Type type = Type::String;
  bool is_optional = false;
};

// Returns the two candidate names of `marker`: the text before its first "=", and that text without
// its last ":part", which is then the first argument. The second is empty if it does not apply.
std::pair<std::string_view, std::string_view> get_candidate_names(std::string_view marker);

// Parses the text after `name` in `marker`. Returns the unnamed argument, a map of the named
// arguments, or null.
Result<Value> parse_arguments(std::string_view marker, std::string_view name,
                              std::span<const Parameter> parameters);

}  // namespace crdsmith::markers
