#include "value/json_string.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace crdsmith {

void append_json_string(std::string& output, std::string_view text) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  if (std::ranges::any_of(text, needs_escape)) {
    output += boost::json::serialize(boost::json::string_view(text));
  } else {
    output.append("\"").append(text).append("\"");
  }
}

std::optional<std::string> parse_json_string(std::string_view literal) {
  boost::system::error_code error;
  const boost::json::value parsed = boost::json::parse(literal, error);
  if (error || !parsed.is_string()) return std::nullopt;
  return std::string(std::string_view(parsed.get_string()));
}

}  // namespace crdsmith
