#include "client/transport/warning_header.hpp"

#include <re2/re2.h>

namespace crdsmith::client {

std::vector<std::string> parse_warning_header(std::string_view header) {
  // The parts are a code, an agent, a quoted text and an optional quoted date.
  static const RE2 kWarning(R"re(\s*(\d{3}) \S+ "((?:[^"\\]|\\.)*)"(?: "[^"]*")?\s*(?:,|$))re",
                            RE2::Latin1);
  static const RE2 kQuotedPair(R"(\\(.))", RE2::Latin1);
  std::vector<std::string> texts;
  std::string code;
  std::string text;
  while (RE2::Consume(&header, kWarning, &code, &text)) {
    RE2::GlobalReplace(&text, kQuotedPair, R"(\1)");
    if (code == "299" && !text.empty()) texts.push_back(text);
  }
  return texts;
}

}  // namespace crdsmith::client
