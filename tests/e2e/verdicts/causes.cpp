#include "e2e/verdicts/causes.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace crdsmith::testing {
namespace {

using validation::FieldError;

std::string format_reason(FieldError::Reason reason) {
  static constexpr std::array kNames = {"Invalid",      "TypeInvalid", "Required", "Forbidden",
                                        "NotSupported", "Duplicate",   "TooLong",  "TooMany",
                                        "TooShort",     "TooFew"};
  return std::string("FieldValue") + kNames.at(static_cast<std::size_t>(reason));
}

// crdsmith reports that a CEL validation rule read a malformed date, duration or base64 string, but
// omits the error of Go's parser.
std::string strip_parser_detail(std::string message) {
  const std::size_t detail = message.find(": ", message.find(" formatted string "));
  const std::size_t rule = message.find(" evaluating rule: ");
  if (detail < rule && rule != std::string::npos) message.erase(detail, rule - detail);
  return message;
}

}  // namespace

std::string strip_pointer_values(std::string message) {
  for (std::size_t at = message.find(":(*"); at != std::string::npos;
       at = message.find(":(*", at + 1)) {
    const std::size_t value = message.find(")(", at) + 2;
    if (message.compare(value, 4, "nil)") != 0)
      message.erase(value, message.find(')', value) - value);
  }
  return message;
}

Causes get_causes(const validation::FieldErrorList& errors) {
  Causes causes;
  for (const FieldError& error : errors) {
    if (error.is_warning) continue;
    causes.insert(error.reason == FieldError::Reason::UnknownField ||
                          error.message.starts_with("json: ")
                      ? error.message
                      : fmt::format("{} {}: {}", format_reason(error.reason),
                                    error.field.empty() ? "<nil>" : error.field,
                                    strip_pointer_values(error.message)));
  }
  return causes;
}

Causes get_causes(const client::ApiResponse& reply) {
  Causes causes;
  for (const Value& cause : reply.body["details"]["causes"].items()) {
    causes.insert(fmt::format("{} {}: {}", cause["reason"].text(), cause["field"].text(),
                              strip_pointer_values(strip_parser_detail(cause["message"].text()))));
  }
  constexpr std::string_view kStrict = "strict decoding error: ";
  if (const std::size_t at = reply.get_message().find(kStrict); at != std::string::npos) {
    for (const std::string& part :
         split_nonempty_parts(reply.get_message().substr(at + kStrict.size()), ',')) {
      causes.emplace(strip_whitespace(part));
    }
  } else if (const std::size_t start = reply.get_message().find("json: cannot unmarshal");
             causes.empty() && start != std::string::npos) {
    causes.insert(reply.get_message().substr(start));
  } else if (causes.empty() && !reply.is_ok()) {
    causes.insert(reply.get_message());
  }
  return causes;
}

}  // namespace crdsmith::testing
