#include "cel/library/string_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "base/byte_encoding.hpp"
#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/numbers.hpp"

// The method `format` of strings.
namespace crdsmith::cel {
namespace {

using formats::consume_matching_prefix;
using formats::consume_prefix;
using formats::quote_go_string;

struct Clause {
  char verb = 's';
  std::int64_t precision = 6;
};

// Parses one clause from `text`, which starts after the '%'.
Result<Clause> parse_clause(std::string_view& text) {
  Clause clause;
  if (consume_prefix(text, ".")) {
    const std::string_view digits = consume_matching_prefix(text, formats::is_digit);
    const auto precision = formats::parse_go_int(digits);
    if (text.empty() || !precision) {
      return make_bad_input_error(
          "error while parsing precision: " +
          (text.empty() ? "could not find end of precision specifier"
                        : "error while converting precision to integer: " +
                              formats::make_go_number_error("Atoi", digits).error().message));
    }
    clause.precision = *precision;
  }
  clause.verb = text.front();
  text.remove_prefix(1);
  if (std::string_view("sdfebxXo").contains(clause.verb)) return clause;
  const char32_t byte = static_cast<unsigned char>(clause.verb);
  return make_bad_input_error(
      fmt::format("unrecognized formatting clause \"{}\"", to_utf8({&byte, 1})));
}

using ClauseFormatter = std::function<Result<std::string>(const Clause&, std::size_t argument)>;

Result<std::string> expand_clauses(std::string_view text, std::size_t arguments,
                                   const ClauseFormatter& formatter) {
  std::string output;
  for (std::size_t argument = 0; output.size() <= kMaxResultBytes;) {
    output += consume_matching_prefix(text, [](char c) { return c != '%'; });
    if (!consume_prefix(text, "%")) return output;
    if (consume_prefix(text, "%")) {
      output += '%';
      continue;
    }
    if (argument == arguments)
      return make_bad_input_error(fmt::format("index {} out of range", argument));
    if (text.empty()) return make_bad_input_error("unexpected end of string");
    const auto clause = parse_clause(text);
    if (!clause)
      return make_bad_input_error("could not parse formatting clause: " + clause.error().message);
    const auto segment = formatter(*clause, argument++);
    if (!segment)
      return make_bad_input_error("error during formatting: " + segment.error().message);
    output += *segment;
  }
  return make_bad_input_error(format_size_limit_message());
}

bool is_verb_applicable(char verb, Kind kind) {
  const bool is_integer = kind == Kind::Int || kind == Kind::Uint;
  switch (verb) {
    case 's':
      return kind > Kind::Error && kind <= Kind::Type;
    case 'f':
    case 'e':
      return kind == Kind::Double || kind == Kind::String;
    case 'b':
      return is_integer || kind == Kind::Bool;
    case 'x':
    case 'X':
      return is_integer || kind == Kind::String || kind == Kind::Bytes;
    default:
      return is_integer;
  }
}

std::unexpected<Error> make_clause_type_error(char verb, std::string_view type) {
  constexpr std::pair<std::string_view, std::string_view> kRules[] = {
      {"s",
       "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, "
       "types, durations, and timestamps"},
      {"d", "decimal clause can only be used on integers"},
      {"f", "fixed-point clause can only be used on doubles"},
      {"e", "scientific clause can only be used on doubles"},
      {"b", "only integers and bools can be formatted as binary"},
      {"xX", "only integers, byte buffers, and strings can be formatted as hex"},
      {"o", "octal clause can only be used on integers"}};
  const auto* rule =
      std::ranges::find_if(kRules, [&](const auto& entry) { return entry.first.contains(verb); });
  return make_bad_input_error(fmt::format("{}, was given {}", rule->second, type));
}

Result<std::string> format_unquoted_value(const Datum& value);

// Formats `value` as a CEL literal, for an element of a list or map.
Result<std::string> format_literal(const Datum& value) {
  if (!is_verb_applicable('s', value.get_kind())) {
    return make_bad_input_error(
        fmt::format("no formatting function for {}", value.get_type_name()));
  }
  std::string text = TRY(format_unquoted_value(value));
  switch (value.get_kind()) {
    case Kind::String:
      return quote_go_string(text);
    case Kind::Bytes:
      return "b" + quote_go_string(text);
    case Kind::Duration:
      return fmt::format("duration(\"{}\")", text);
    case Kind::Timestamp:
      return fmt::format("timestamp(\"{}\")", text);
    case Kind::Double:
      if (!std::isfinite(value.get_double())) return quote_go_string(text);
      return fmt::format("{:.6f}", value.get_double());
    default:
      return text;
  }
}

Result<std::string> format_container(const Datum& value) {
  const bool is_list = value.get_kind() == Kind::List;
  std::vector<std::pair<std::string, std::string>> entries;
  for (std::size_t i = 0, bytes = 0; i < value.get_element_count(); ++i) {
    std::string key = is_list ? "" : TRY(format_literal(value.get_key(i)));
    const auto& entry = entries.emplace_back(std::move(key), TRY(format_literal(value.at(i))));
    bytes += sizeof entry + entry.first.size() + entry.second.size();
    if (bytes > kMaxResultBytes) return make_bad_input_error(format_size_limit_message());
  }
  if (!is_list) std::ranges::sort(entries);
  std::string text;
  for (const auto& [key, item] : entries) {
    text.append(text.empty() ? "" : ", ").append(key).append(is_list ? "" : ":").append(item);
  }
  return is_list ? "[" + text + "]" : "{" + text + "}";
}

Result<std::string> format_unquoted_value(const Datum& value) {
  const Kind kind = value.get_kind();
  if (kind == Kind::Null) return "null";
  if (kind == Kind::List || is_map(kind)) return format_container(value);
  const Datum text = to_text(value);
  if (!text.is_error()) return std::string(text.get_text());
  return make_bad_input_error(
      fmt::format("could not convert argument {} to string", quote_go_string(text.get_text())));
}

// The API server formats doubles for the locale en_US: 1,234.500000 and 1.234500×10⁰³.
std::string format_fixed_point(double magnitude, std::int64_t precision) {
  std::string text = fmt::format("{:.{}f}", magnitude, precision);
  const std::size_t point = std::min(text.find('.'), text.size());
  for (std::size_t offset = point; offset > 3;) text.insert(offset -= 3, ",");
  return text;
}

std::string format_scientific_notation(double magnitude) {
  constexpr std::string_view kSuperscripts[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  const std::string plain = fmt::format("{:.6e}", magnitude);
  auto [mantissa, exponent] = formats::split_text_at_first_separator(plain, 'e');
  std::string text =
      fmt::format("{}{}10{}", mantissa,
                  is_change_active(k8s::Change::CelCompactExponent) ? "×" : "\u202F×\u202F",
                  exponent.front() == '-' ? "⁻" : "");
  for (const char digit : exponent.substr(1)) text += kSuperscripts[digit - '0'];
  return text;
}

Result<std::string> format_double(const Clause& clause, const Datum& value) {
  constexpr std::int64_t kMaxPrecision = 255;
  if (clause.precision > kMaxPrecision) {
    return make_bad_input_error(fmt::format("a precision may be at most {}", kMaxPrecision));
  }
  double number = value.get_double();
  if (value.get_kind() == Kind::String) {
    const std::string_view word = value.get_text();
    if (word != "NaN" && word != "Infinity" && word != "-Infinity") {
      return make_clause_type_error(clause.verb, "string");
    }
    number = formats::parse_go_double(word).value_or(0);
  }
  std::string text = number < 0 ? "-" : "";
  if (!std::isfinite(number)) {
    text += std::isnan(number) ? "NaN" : "∞";
  } else {
    const double magnitude = std::abs(number);
    text += clause.verb == 'f' ? format_fixed_point(magnitude, clause.precision)
                               : format_scientific_notation(magnitude);
  }
  // For %e, the API server uses the precision as a width.
  const auto length = static_cast<std::int64_t>(Datum::make_view(text).get_cost_size());
  if (clause.verb == 'e' && length < clause.precision)
    text.insert(0, clause.precision - length, ' ');
  return text;
}

Result<std::string> format_clause(const Clause& clause, const Datum& value) {
  if (!is_verb_applicable(clause.verb, value.get_kind()))
    return make_clause_type_error(clause.verb, value.get_type_name());
  if (clause.verb == 's') return format_unquoted_value(value);
  if (clause.verb == 'f' || clause.verb == 'e') return format_double(clause, value);
  if (value.get_kind() == Kind::String || value.get_kind() == Kind::Bytes) {
    const std::span bytes(reinterpret_cast<const unsigned char*>(value.get_text().data()),
                          value.get_text().size());
    return fmt::format(fmt::runtime(clause.verb == 'x' ? "{:02x}" : "{:02X}"),
                       fmt::join(bytes, ""));
  }
  const __int128 number =
      value.get_kind() == Kind::Uint ? __int128{value.get_uint()} : value.get_int();
  return fmt::format(fmt::runtime(std::string{'{', ':', clause.verb, '}'}), number);
}

Datum format_string(Arguments a) {
  if (!is_within_result_limits(a[1])) return make_size_limit_error();
  const auto text = expand_clauses(a[0].get_text(), a[1].get_element_count(),
                                   [&](const Clause& clause, std::size_t argument) {
                                     return format_clause(clause, a[1].at(argument));
                                   });
  return text ? Datum::make_string(*text) : Datum::make_error(text.error().message);
}

std::string get_runtime_type_name(const Type& type) {
  if (type.kind == Kind::Duration) return "google.protobuf.Duration";
  if (type.kind == Kind::Timestamp) return "google.protobuf.Timestamp";
  if (type.kind == Kind::Null) return "null_type";
  return std::string(formats::split_text_at_first_separator(type.to_string(), '(').first);
}

constexpr Overload kStringFormatOverloads[] = {
    {"<string>.format(list(dyn)) -> string", format_string, get_core_pass_cost}};

}  // namespace

std::optional<FormatError> check_format_string(std::string_view text,
                                               std::span<const Type> arguments) {
  std::optional<std::size_t> invalid_argument_index;
  std::size_t used_count = 0;
  const auto checked = expand_clauses(
      text, arguments.size(), [&](const Clause& clause, std::size_t index) -> Result<std::string> {
        const Kind kind = arguments[index].kind;
        ++used_count;
        if (kind == Kind::Dyn || (kind != Kind::Object && is_verb_applicable(clause.verb, kind)))
          return "";
        invalid_argument_index = index;
        return make_clause_type_error(clause.verb, get_runtime_type_name(arguments[index]));
      });
  if (!checked) return FormatError{checked.error().message, invalid_argument_index};
  if (used_count == arguments.size()) return std::nullopt;
  return FormatError{
      fmt::format("too many arguments supplied to string.format (expected {}, got {})", used_count,
                  arguments.size())};
}

Library get_string_format_library() { return kStringFormatOverloads; }

}  // namespace crdsmith::cel
