#include "cel/eval/json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/byte_encoding.hpp"
#include "cel/library/function_table.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::cel {
namespace {

// URL escapes can encode arbitrary bytes. Go's JSON encoder replaces invalid UTF-8.
std::string to_valid_utf8(const Datum& string) {
  const std::string_view text = string.get_text();
  return formats::is_utf8(text) ? std::string(text) : transcode_text(text, "UTF-8", "UTF-8");
}

Result<Value> convert_datum(const Datum& datum) {
  if (const Value* stored = datum.get_wrapped_value()) return *stored;
  switch (datum.get_kind()) {
    case Kind::Error:
      return make_bad_input_error(std::string(datum.get_text()));
    case Kind::Null:
      return Value();
    case Kind::Bool:
      return datum.get_bool();
    case Kind::Int:
    case Kind::Uint:
      if (datum.get_kind() == Kind::Uint && datum.get_int() < 0)
        return make_bad_input_error("integer overflow");
      return datum.get_int();
    case Kind::Double:
      if (!std::isfinite(datum.get_double()))
        return make_bad_input_error("the number is not finite");
      return datum.get_double();
    case Kind::String:
      return to_valid_utf8(datum);
    case Kind::Bytes:
      return encode_base64(datum.get_text());
    case Kind::Optional:
      return datum.get_optional() != nullptr ? convert_datum(*datum.get_optional()) : Value();
    case Kind::List: {
      Value list = Value::list();
      for (const Datum& item : datum.get_items()) list.append(TRY(convert_datum(item)));
      return list;
    }
    case Kind::Map: {
      Value map = Value::map();
      for (std::size_t i = 0; i < datum.get_element_count(); ++i) {
        if (datum.get_key(i).get_kind() != Kind::String)
          return make_bad_input_error("the keys of a map must be strings");
        map.ensure(to_valid_utf8(datum.get_key(i))) = TRY(convert_datum(datum.at(i)));
      }
      return map;
    }
    default:
      break;
  }
  for (const Function& conversion : find_functions("string")) {
    if (conversion.accepts_arguments({&datum, 1}))
      return convert_datum(conversion.overload->call({&datum, 1}));
  }
  return make_bad_input_error(
      fmt::format("JSON cannot represent a value of type {}", datum.get_type_name()));
}

}  // namespace

Result<Value> to_value(const Datum& datum) {
  if (is_within_result_limits(datum)) return convert_datum(datum);
  return make_bad_input_error(
      fmt::format("{}, or {} levels", format_size_limit_message(), kMaxDepth));
}

}  // namespace crdsmith::cel
