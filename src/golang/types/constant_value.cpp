#include "golang/types/constant_value.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "base/byte_encoding.hpp"
#include "golang/syntax/literals.hpp"
#include "golang/types/type_system.hpp"

namespace crdsmith::golang {
namespace {

constexpr std::size_t kMaxStringBytes = std::size_t{1} << 20U;
constexpr int kMaxShiftCount = 126;

std::unexpected<Error> make_operator_error(std::string_view symbol) {
  return make_bad_input_error(fmt::format("the operator {} is undefined for its operands", symbol));
}

std::unexpected<Error> make_overflow_error() {
  return make_bad_input_error("the value does not fit in 128 bits");
}

std::optional<long double> to_float(const ConstantValue& value) {
  if (const auto* integer = std::get_if<Int128>(&value)) return static_cast<long double>(*integer);
  if (const auto* real = std::get_if<long double>(&value)) return *real;
  return std::nullopt;
}

std::optional<Int128> to_integer(const ConstantValue& value) {
  if (const auto* integer = std::get_if<Int128>(&value)) return *integer;
  const auto* real = std::get_if<long double>(&value);
  if (real == nullptr || *real != std::trunc(*real) ||
      std::abs(*real) > std::ldexp(1.0L, kMaxShiftCount))
    return std::nullopt;
  return static_cast<Int128>(*real);
}

Result<ConstantValue> parse_number_literal(std::string_view literal) {
  const std::string text = to_lowercase(replace_all(literal, "_", ""));
  const bool is_hex = text.starts_with("0x");
  if (text.find_first_of(is_hex ? ".p" : ".e") != std::string::npos) {
    char* end = nullptr;
    const long double real = std::strtold(text.c_str(), &end);
    if (*end == '\0') return real;
  } else {
    const bool has_prefix = is_hex || text.starts_with("0b") || text.starts_with("0o");
    const int base = is_hex ? 16 : text.starts_with("0b") ? 2 : text.starts_with('0') ? 8 : 10;
    if (const auto integer = parse_number<std::uint64_t>(text.substr(has_prefix ? 2 : 0), base))
      return Int128{*integer};
  }
  return make_bad_input_error(
      fmt::format("the literal {} is not a 64-bit integer or a float", literal));
}

template <class T>
Result<ConstantValue> compare_values(std::string_view symbol, const T& left, const T& right) {
  if (symbol == "==") return left == right;
  if (symbol == "!=") return left != right;
  if (symbol == "<") return left < right;
  if (symbol == "<=") return left <= right;
  if (symbol == ">") return left > right;
  if (symbol == ">=") return left >= right;
  return make_operator_error(symbol);
}

// Go defines these operators on two's complement values, negative ones included.
// NOLINTBEGIN(hicpp-signed-bitwise)
Result<ConstantValue> apply_integer_operator(std::string_view symbol, Int128 left, Int128 right) {
  Int128 result = 0;
  bool overflows = false;
  if (symbol == "&") return left & right;
  if (symbol == "|") return left | right;
  if (symbol == "^") return left ^ right;
  if (symbol == "&^") return left & ~right;
  if (symbol == "<<" || symbol == ">>") {
    if (right < 0 || right > kMaxShiftCount) return make_overflow_error();
    if (symbol == ">>") return left >> right;
    overflows = __builtin_mul_overflow(left, Int128{1} << right, &result);
  } else if (symbol == "/" || symbol == "%") {
    if (right == 0) return make_bad_input_error("the divisor is zero");
    // Dividing the minimum Int128 value by -1 overflows.
    if (right != -1) return symbol == "/" ? left / right : left % right;
    overflows = symbol == "/" && __builtin_sub_overflow(Int128{0}, left, &result);
  } else if (symbol == "+") {
    overflows = __builtin_add_overflow(left, right, &result);
  } else if (symbol == "-") {
    overflows = __builtin_sub_overflow(left, right, &result);
  } else if (symbol == "*") {
    overflows = __builtin_mul_overflow(left, right, &result);
  } else {
    return compare_values(symbol, left, right);
  }
  if (overflows) return make_overflow_error();
  return result;
}
// NOLINTEND(hicpp-signed-bitwise)

Result<ConstantValue> apply_float_operator(std::string_view symbol, long double left,
                                           long double right) {
  if (symbol == "+") return left + right;
  if (symbol == "-") return left - right;
  if (symbol == "*") return left * right;
  if (symbol != "/") return compare_values(symbol, left, right);
  if (right == 0) return make_bad_input_error("the divisor is zero");
  return left / right;
}

// Returns 0 for a signed or untyped integer.
int get_unsigned_width(std::string_view type) {
  if (type == "byte") return 8;
  return type.starts_with("uint") ? parse_number<int>(type.substr(4)).value_or(64) : 0;
}

}  // namespace

Result<ConstantValue> parse_literal(std::string_view literal) {
  if (literal.find_first_of("\"`'") != 0) return parse_number_literal(literal);
  if (auto text = unquote_string(literal)) return *std::move(text);
  if (const auto rune = unquote_rune(literal)) return Int128{*rune};
  return make_bad_input_error(fmt::format("the literal {} is malformed", literal));
}

Result<ConstantValue> apply_unary_operator(std::string_view symbol, const ConstantValue& operand,
                                           std::string_view type) {
  if (symbol == "+" || symbol == "-") return apply_binary_operator(symbol, Int128{0}, operand);
  if (symbol == "!") return apply_binary_operator("==", false, operand);
  if (symbol != "^") return make_operator_error(symbol);
  const int width = get_unsigned_width(type);
  const ConstantValue power = TRY(apply_integer_operator("<<", width == 0 ? 0 : 1, width));
  return apply_binary_operator("^", std::get<Int128>(power) - 1, operand);
}

Result<ConstantValue> apply_binary_operator(std::string_view symbol, const ConstantValue& left,
                                            const ConstantValue& right) {
  const bool is_shift = symbol == "<<" || symbol == ">>";
  if (is_shift || (std::holds_alternative<Int128>(left) && std::holds_alternative<Int128>(right))) {
    const auto left_integer = to_integer(left);
    const auto right_integer = to_integer(right);
    if (!left_integer || !right_integer) return make_operator_error(symbol);
    return apply_integer_operator(symbol, *left_integer, *right_integer);
  }
  const auto left_float = to_float(left);
  const auto right_float = to_float(right);
  if (left_float && right_float) return apply_float_operator(symbol, *left_float, *right_float);
  if (left.index() != right.index()) return make_operator_error(symbol);
  if (const auto* text = std::get_if<std::string>(&left)) {
    const auto& suffix = std::get<std::string>(right);
    if (symbol != "+") return compare_values(symbol, *text, suffix);
    if (text->size() + suffix.size() > kMaxStringBytes)
      return make_bad_input_error("the string is longer than 1 MiB");
    return *text + suffix;
  }
  if (symbol == "&&") return std::get<bool>(left) && std::get<bool>(right);
  if (symbol == "||") return std::get<bool>(left) || std::get<bool>(right);
  return compare_values(symbol, left, right);
}

Result<ConstantValue> convert_constant(const ConstantValue& value, std::string_view type) {
  constexpr Int128 kMaxCodePoint = 0x10FFFF;
  const std::string_view json_type = get_json_type(type);
  if ((json_type == "boolean" && std::holds_alternative<bool>(value)) ||
      (json_type == "string" && std::holds_alternative<std::string>(value)))
    return value;
  if (const auto integer = to_integer(value)) {
    if (json_type == "integer") return *integer;
    if (json_type == "string" && *integer >= 0 && *integer <= kMaxCodePoint)
      return to_utf8(std::u32string(1, static_cast<char32_t>(*integer)));
  }
  if (const auto real = to_float(value); real && json_type == "number") {
    return type == "float32" ? static_cast<long double>(static_cast<float>(*real))
                             : static_cast<long double>(static_cast<double>(*real));
  }
  return make_bad_input_error(fmt::format("the value cannot be converted to {}", type));
}

Result<Value> encode_constant(const ConstantValue& value, std::string_view type) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* integer = std::get_if<Int128>(&value)) {
    using Limits = std::numeric_limits<std::int64_t>;
    if (*integer < Limits::min() || *integer > Limits::max())
      return make_bad_input_error("the value does not fit in an int64");
    return static_cast<std::int64_t>(*integer);
  }
  const auto real = static_cast<double>(std::get<long double>(value));
  if (!std::isfinite(real)) return make_bad_input_error("the value does not fit in a float64");
  if (type != "float32") return real;
  // encoding/json writes the shortest decimal that identifies the float32.
  return parse_number<double>(fmt::format("{}", static_cast<float>(real))).value_or(real);
}

}  // namespace crdsmith::golang
