#include "markers/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "encoding/json/json.hpp"
#include "golang/syntax/declarations.hpp"
#include "golang/syntax/literals.hpp"

namespace crdsmith::markers {
namespace {

constexpr std::string_view kDelimiters = ",;}";
constexpr std::string_view kKeyDelimiters = ",;}:";

// Returns the offset of the first of `delimiters` outside quotes, or the size of `text`.
std::size_t find_unquoted_delimiter(std::string_view text, std::string_view delimiters) {
  std::size_t offset = 0;
  while (offset < text.size() && !delimiters.contains(text[offset])) {
    const bool is_quote = text[offset] == '"' || text[offset] == '`';
    offset +=
        is_quote ? std::max<std::size_t>(1, golang::get_literal_length(text.substr(offset))) : 1;
  }
  return offset;
}

std::optional<Value> to_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  const auto real = parse_number<double>(replace_all(word, "_", ""));
  if (!real || !std::isfinite(*real)) return std::nullopt;
  return *real;
}

// Returns the Boolean, number or string that the unquoted `word` denotes. Go's scanner treats 08 as
// an invalid octal number, so it is a string.
Value infer_scalar(std::string_view word) {
  if (word == "true" || word == "false") return word == "true";
  const std::string_view digits = word.starts_with('-') ? word.substr(1) : word;
  if (digits.find_first_of("0123456789.") != 0 || word.contains('_')) return word;
  if (const auto integer = parse_number<std::int64_t>(word)) {
    return digits.starts_with('0') && digits.find_first_of("89") != std::string_view::npos
               ? Value(word)
               : *integer;
  }
  return to_number(word).value_or(word);
}

class ArgumentParser {
 public:
  explicit ArgumentParser(std::string_view text) : remaining_(text) {}

  Result<Value> parse_value(Parameter::Type type) {
    switch (type) {
      case Parameter::Type::String:
        return parse_string(kDelimiters);
      case Parameter::Type::Strings:
        return parse_list([&] { return parse_string(kDelimiters); });
      case Parameter::Type::Any:
        return parse_any_value_or_list();
      case Parameter::Type::AnyList:
        return parse_list([&] { return parse_any_value(); });
      case Parameter::Type::Json:
        return parse_json_value();
      case Parameter::Type::Raw:
        return std::exchange(remaining_, {});
      default:
        return parse_typed_scalar(type);
    }
  }

  Result<Value> parse_named_arguments(std::span<const Parameter> parameters) {
    Value arguments = Value::map();
    bool follows_list = false;
    for (bool has_next = !strip_whitespace(remaining_).empty(); has_next;
         has_next = consume_character(',')) {
      remaining_ = strip_whitespace(remaining_);
      const std::string name(golang::get_leading_identifier(remaining_));
      const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
      if (parameter == parameters.end()) {
        if (name.empty() && remaining_.empty())
          return make_bad_input_error("no argument follows the last comma", "remove the comma");
        if (follows_list && !remaining_.substr(0, remaining_.find(',')).contains('='))
          return make_bad_input_error(fmt::format("unknown argument \"{}\"", name),
                                      "separate list items with ; instead of a comma");
        std::vector<std::string> known_names;
        for (const Parameter& element : parameters) known_names.emplace_back(element.name);
        return make_bad_input_error(fmt::format("unknown argument \"{}\"", name),
                                    suggest_name(name, known_names,
                                                 "quote text with a comma; the arguments are " +
                                                     join_strings(known_names)));
      }
      remaining_.remove_prefix(name.size());
      TRY(expect_character('='));
      arguments.ensure(name) = TRY(parse_value(parameter->type));
      follows_list = parameter->type == Parameter::Type::Strings;
    }
    TRY(expect_end());
    std::vector<std::string> missing_names;
    for (const Parameter& parameter : parameters) {
      if (!parameter.is_optional && arguments.find(parameter.name) == nullptr)
        missing_names.emplace_back(parameter.name);
    }
    if (missing_names.empty()) return arguments;
    return make_bad_input_error(
        missing_names.size() == 1
            ? fmt::format("the argument {} is missing", missing_names.front())
            : fmt::format("the arguments {} are missing", join_strings(missing_names)));
  }

  Result<> expect_end() const {
    if (strip_whitespace(remaining_).empty()) return {};
    return make_bad_input_error(
        fmt::format("unexpected text: {}", strip_whitespace(remaining_)),
        "put text with , ; or } in quotes or backticks, and separate list items with ;");
  }

 private:
  char peek_character() {
    remaining_ = strip_whitespace(remaining_);
    return remaining_.empty() ? '\0' : remaining_.front();
  }

  bool consume_character(char expected) {
    if (peek_character() != expected) return false;
    remaining_.remove_prefix(1);
    return true;
  }

  Result<> expect_character(char expected) {
    if (consume_character(expected)) return {};
    return make_bad_input_error(
        fmt::format("expected {} at: {}", expected, remaining_.empty() ? "the end" : remaining_));
  }

  bool is_at_quote() { return peek_character() == '"' || peek_character() == '`'; }

  std::string_view consume_word(std::string_view delimiters) {
    const std::string_view token =
        remaining_.substr(0, find_unquoted_delimiter(remaining_, delimiters));
    remaining_.remove_prefix(token.size());
    return strip_whitespace(token);
  }

  Result<Value> parse_string(std::string_view delimiters) {
    if (!is_at_quote()) return consume_word(delimiters);
    const std::size_t length = golang::get_literal_length(remaining_);
    auto text = golang::unquote_string(remaining_.substr(0, length));
    if (!text) {
      return length == 0 ? make_bad_input_error("the quotes are not closed")
                         : make_bad_input_error("the string has an invalid escape sequence",
                                                "use backticks, or double the backslash");
    }
    remaining_.remove_prefix(length);
    return *std::move(text);
  }

  Result<Value> parse_typed_scalar(Parameter::Type type) {
    const std::string_view text = consume_word(kDelimiters);
    if (type == Parameter::Type::Number) {
      if (auto number = to_number(text)) return *std::move(number);
      return make_bad_input_error(fmt::format("\"{}\" is not a number", text));
    }
    Value scalar = infer_scalar(text);
    if (scalar.type() ==
        (type == Parameter::Type::Integer ? Value::Type::Integer : Value::Type::Boolean))
      return scalar;
    return make_bad_input_error(
        fmt::format("\"{}\" is not {}", text,
                    type == Parameter::Type::Integer ? "an integer" : "true or false"));
  }

  // Returns null for `ref(NAME)`, which the generator resolves.
  Result<Value> parse_json_value() {
    const std::string_view text = strip_whitespace(std::exchange(remaining_, {}));
    if (text.starts_with("ref(")) return Value();
    auto parsed = parse_json(text, "");
    if (!parsed)
      return make_bad_input_error("the value is not JSON", "put a string in double quotes");
    return parsed;
  }

  // Parses `{a, b}` or `a;b`.
  template <class ParseItem>
  Result<Value> parse_list(const ParseItem& parse_item) {
    Value items = Value::list();
    const bool is_braced = consume_character('{');
    while (peek_character() != '\0' && peek_character() != '}' && peek_character() != ',') {
      items.append(TRY(parse_item()));
      if (!consume_character(is_braced ? ',' : ';')) break;
    }
    if (is_braced) TRY(expect_character('}'));
    return items;
  }

  // The first item determines the type of the others: in {a, 1} both are strings.
  Result<Value> parse_uniform_list() {
    std::optional<Value::Type> first;
    return parse_list([&]() -> Result<Value> {
      Value item =
          TRY(first == Value::Type::String ? parse_string(kDelimiters) : parse_any_value());
      if (!first) first = item.type();
      return item;
    });
  }

  Result<Value> parse_any_value_or_list() {
    const bool has_semicolon =
        remaining_.substr(find_unquoted_delimiter(remaining_, ",;")).starts_with(';');
    return has_semicolon && peek_character() != '{' ? parse_uniform_list() : parse_any_value();
  }

  Result<Value> parse_any_value() {
    if (is_at_quote()) return parse_string(kDelimiters);
    if (peek_character() != '{') return infer_scalar(consume_word(kDelimiters));
    if (++depth_ > kMaxDepth) return make_bad_input_error("the value is nested too deeply");
    const std::string_view contents = strip_whitespace(remaining_.substr(1));
    const bool is_map =
        contents.starts_with('}') ||
        (!contents.starts_with('{') &&
         contents.substr(find_unquoted_delimiter(contents, kKeyDelimiters)).starts_with(':'));
    auto container = is_map ? parse_map() : parse_uniform_list();
    --depth_;
    return container;
  }

  Result<Value> parse_map() {
    Value members = Value::map();
    TRY(expect_character('{'));
    while (peek_character() != '\0' && peek_character() != '}') {
      const Value key = TRY(parse_string(kKeyDelimiters));
      TRY(expect_character(':'));
      members.ensure(key.text()) = TRY(parse_any_value_or_list());
      if (!consume_character(',')) break;
    }
    TRY(expect_character('}'));
    return members;
  }

  static constexpr int kMaxDepth = 100;

  std::string_view remaining_;
  int depth_ = 0;
};

}  // namespace

std::pair<std::string_view, std::string_view> get_candidate_names(std::string_view marker) {
  const std::string_view full_name = marker.substr(0, marker.find('='));
  const bool may_have_argument = full_name.size() < marker.size() && full_name.contains(':');
  return {full_name,
          may_have_argument ? full_name.substr(0, full_name.rfind(':')) : std::string_view()};
}

Result<Value> parse_arguments(std::string_view marker, std::string_view name,
                              std::span<const Parameter> parameters) {
  const bool is_named = !parameters.empty() && !parameters.front().name.empty();
  const std::size_t start = is_named ? name.size() : std::min(marker.find('='), marker.size());
  std::string_view text = marker.substr(std::min(start + 1, marker.size()));
  // Kubernetes' own tags may end in a comment.
  if (name.starts_with("k8s:")) text = text.substr(0, text.find('#'));

  ArgumentParser parser(text);
  Value arguments;
  if (is_named) {
    arguments = TRY(parser.parse_named_arguments(parameters));
  } else if (parameters.empty()) {
    if (!strip_whitespace(text).empty())
      return make_bad_input_error("it takes no value", fmt::format("write +{}", name));
  } else if (!text.empty()) {
    arguments = TRY(parser.parse_value(parameters.front().type));
  } else if (!parameters.front().is_optional) {
    return make_bad_input_error("it needs a value", fmt::format("write +{}=VALUE", name));
  }
  TRY(parser.expect_end());
  return arguments;
}

}  // namespace crdsmith::markers
