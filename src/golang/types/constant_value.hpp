#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "base/error.hpp"
#include "value/value.hpp"

// Go's constant arithmetic, without complex numbers. Integers have 128 bits and floats are long
// doubles; an integer operation that overflows is an error.
namespace crdsmith::golang {

__extension__ using Int128 = __int128;

using ConstantValue = std::variant<bool, Int128, long double, std::string>;

// Parses an integer, floating-point, rune or string literal.
Result<ConstantValue> parse_literal(std::string_view literal);

// `type` is the predeclared underlying type of the operand; empty for an untyped constant.
Result<ConstantValue> apply_unary_operator(std::string_view symbol, const ConstantValue& operand,
                                           std::string_view type);
Result<ConstantValue> apply_binary_operator(std::string_view symbol, const ConstantValue& left,
                                            const ConstantValue& right);

// Converts `value` to the predeclared `type`.
Result<ConstantValue> convert_constant(const ConstantValue& value, std::string_view type);

// Returns the JSON value that encoding/json writes for `value`, whose predeclared type is `type`.
Result<Value> encode_constant(const ConstantValue& value, std::string_view type);

}  // namespace crdsmith::golang
