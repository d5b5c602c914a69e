#include "k8s/formats/numbers.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdlib>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::formats {
namespace {

// Returns `std::nullopt` if an underscore in `text` is not between two digits.
std::optional<std::string> remove_underscores(std::string_view text, bool (*is_base_digit)(char)) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (text[offset] != '_') continue;
    if (offset == 0 || offset + 1 == text.size() || !is_base_digit(text[offset - 1]) ||
        !is_base_digit(text[offset + 1])) {
      return std::nullopt;
    }
  }
  return replace_all(text, "_", "");
}

std::optional<double> parse_unsigned_double(std::string_view text) {
  if (text == "inf" || text == "infinity") return HUGE_VAL;
  const bool is_hexadecimal = consume_prefix(text, "0x");
  if (is_hexadecimal) consume_prefix(text, "_");
  const auto is_base_digit = is_hexadecimal ? is_hex : is_digit;
  const auto digits = remove_underscores(text, is_base_digit);
  if (!digits || digits->empty() || (is_hexadecimal && !text.contains('p'))) return std::nullopt;
  if (digits->front() != '.' && !is_base_digit(digits->front())) return std::nullopt;
  double value = 0;
  const auto [end, error] =
      std::from_chars(digits->data(), digits->data() + digits->size(), value,
                      is_hexadecimal ? std::chars_format::hex : std::chars_format::general);
  if (end != digits->data() + digits->size()) return std::nullopt;
  if (error == std::errc()) return value;
  // from_chars does not distinguish overflow from underflow.
  const double rounded = std::strtod(((is_hexadecimal ? "0x" : "") + *digits).c_str(), nullptr);
  return std::isinf(rounded) ? std::nullopt : std::optional(rounded);
}

}  // namespace

std::optional<std::int64_t> parse_go_int(std::string_view text) {
  if (consume_prefix(text, "+") && text.starts_with('-')) return std::nullopt;
  return parse_number<std::int64_t>(text);
}

std::optional<double> parse_go_double(std::string_view text) {
  const std::string lower = to_lowercase(text);
  if (lower == "nan") return std::nan("");
  text = lower;
  const bool is_negative = consume_prefix(text, "-");
  if (!is_negative) consume_prefix(text, "+");
  const auto magnitude = parse_unsigned_double(text);
  return magnitude && is_negative ? -*magnitude : magnitude;
}

std::unexpected<Error> make_go_number_error(std::string_view function, std::string_view text) {
  const bool is_number = is_digits(text.substr(text.find_first_of("+-") == 0 ? 1 : 0));
  return make_bad_input_error(fmt::format("strconv.{}: parsing {}: {}", function,
                                          quote_go_string(text),
                                          is_number ? "value out of range" : "invalid syntax"));
}

std::string format_go_double(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Inf" : "+Inf";
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::general).ptr};
}

}  // namespace crdsmith::formats
