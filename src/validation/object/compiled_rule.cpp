#include "validation/object/compiled_rule.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "schema/field_path.hpp"

namespace crdsmith::validation {
namespace {

// Removes and returns the next token of `rest`: a delimiter, a quoted string, or the text up to the
// next delimiter.
Result<std::string_view> consume_path_token(std::string_view& rest) {
  if (rest.empty()) return make_bad_input_error("unexpected end of JSON path");
  std::size_t length = std::max<std::size_t>(1, rest.find_first_of(".[]"));
  if (rest[0] == '\'') {
    length = 1;
    while (length < rest.size() && (rest[length] != '\'' || rest[length - 1] == '\\')) ++length;
    ++length;
  }
  const std::string_view token = rest.substr(0, length);
  rest.remove_prefix(token.size());
  return token;
}

Result<std::string> unquote_key(std::string_view token) {
  if (token.size() < 2 || !token.starts_with('\'') || !token.ends_with('\'')) {
    return make_bad_input_error("expected single quoted string but got " + std::string(token));
  }
  constexpr std::string_view kEscapeLetters = "abfnrtv'\\";
  constexpr std::string_view kEscapedCharacters = "\a\b\f\n\r\t\v'\\";
  const std::string_view body = token.substr(1, token.size() - 2);
  std::string text;
  for (std::size_t index = 0; index < body.size(); ++index) {
    if (body[index] != '\\' || index + 1 == body.size()) {
      text += body[index];
    } else if (const std::size_t letter_index = kEscapeLetters.find(body[++index]);
               letter_index < kEscapeLetters.size()) {
      text += kEscapedCharacters[letter_index];
    } else {
      return make_bad_input_error("invalid string literal: invalid escape char " +
                                  std::string(body.substr(index - 1, 2)));
    }
  }
  return text;
}

Result<> descend_to_member(ResolvedFieldPath& path, std::string key) {
  const schema::Schema& node = *path.node;
  const schema::FieldPath parent_path{.key = path.text};
  if (const auto property = node.properties.find(key); property != node.properties.end()) {
    path.text = parent_path.make_field_path(key).to_bracketed_string();
    path.node = &property->second;
  } else if (node.properties.empty() && node.additional_properties) {
    path.text = parent_path.make_map_key_path(key).to_bracketed_string();
    path.node = node.additional_properties.get();
  } else {
    return make_bad_input_error("does not refer to a valid field");
  }
  path.keys.push_back(std::move(key));
  return {};
}

std::string format_compile_error(const Error& error) {
  const bool is_source_error = error.code == ErrorCode::InvalidCelSource;
  return (is_source_error ? "compilation failed: " : "program instantiation failed: ") +
         error.message;
}

}  // namespace

Result<ResolvedFieldPath> resolve_field_path(std::string_view path, const schema::Schema& node) {
  ResolvedFieldPath resolved{.node = &node};
  while (!path.empty()) {
    const std::string_view opening = TRY(consume_path_token(path));
    if (opening != "." && opening != "[") {
      return make_bad_input_error("expected [ or . but got: " + std::string(opening));
    }
    const std::string_view name = TRY(consume_path_token(path));
    if (opening == ".") {
      TRY(descend_to_member(resolved, std::string(name)));
      continue;
    }
    std::string key = TRY(unquote_key(name));
    TRY(descend_to_member(resolved, std::move(key)));
    const std::string_view closing = TRY(consume_path_token(path));
    if (closing != "]") return make_bad_input_error("expected ] but got " + std::string(closing));
  }
  return resolved;
}

CompiledRule compile_rule(const Value& entry, const schema::Schema& node, const cel::Type& self,
                          cel::Environment environment) {
  CompiledRule compiled{.has_optional_old_self = entry["optionalOldSelf"].is_true()};
  if (strip_whitespace(entry["rule"].text()).empty()) return compiled;
  const std::array<cel::Variable, 2> variables = {
      {{"self", self},
       {"oldSelf", compiled.has_optional_old_self ? cel::make_optional_type(self) : self}}};

  auto rule = cel::Program::compile(entry["rule"].text(), variables, environment);
  if (!rule || rule->get_result_type().kind != cel::Kind::Bool) {
    compiled.error =
        rule ? "cel expression must evaluate to a bool" : format_compile_error(rule.error());
    return compiled;
  }
  compiled.uses_old_self = rule->reads_variable(1);
  compiled.rule = *std::move(rule);

  if (const std::string& source = entry["messageExpression"].text(); !source.empty()) {
    auto message = cel::Program::compile(source, variables, environment);
    if (!message || message->get_result_type().kind != cel::Kind::String) {
      compiled.message_error = message
                                   ? "messageExpression must evaluate to a string"
                                   : "messageExpression " + format_compile_error(message.error());
      return compiled;
    }
    compiled.message = *std::move(message);
  }
  if (auto path = resolve_field_path(entry["fieldPath"].text(), node)) {
    compiled.field_path = std::move(path->text);
    compiled.field_keys = std::move(path->keys);
  }
  return compiled;
}

}  // namespace crdsmith::validation
