#include <fmt/format.h>

#include <array>
#include <boost/json/basic_parser_impl.hpp>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>

#include "encoding/json/item_stream.hpp"
#include "encoding/json/json.hpp"
#include "encoding/json/json_prefix.hpp"

namespace crdsmith {
namespace {

namespace json = boost::json;
using BoostErrorCode = boost::system::error_code;

// Converts pointers into the text, which must be in ascending order, to positions.
class PositionCursor {
 public:
  explicit PositionCursor(std::string_view text, Position start = {1, 1})
      : rest_(text), position_(start) {}

  Position advance_to_position(const char* pointer) {
    // For a string with escapes, the parser passes a copy. The previous position is then used as an
    // approximation.
    if (std::less()(pointer, rest_.begin()) || std::less()(rest_.end(), pointer)) return position_;
    for (const char c : std::string_view(rest_.begin(), pointer)) {
      position_ = c == '\n' ? Position{position_.line + 1, 1}
                            : Position{position_.line, position_.column + 1};
    }
    rest_ = {pointer, rest_.end()};
    return position_;
  }

 private:
  std::string_view rest_;
  Position position_;
};

// Tracks the parser's nesting to find the list of a JsonItemHandler.
class ItemFinder {
 public:
  explicit ItemFinder(const JsonItemHandler& items) : items_(items) {}

  // `key` is the key of the container, if it is a member of a map.
  void open_container(Value::Type type, std::string_view key) {
    const std::size_t list_depth = items_.keys.size();
    if (depth_ == matched_depth_ && depth_ <= list_depth &&
        (depth_ == 0 || key == items_.keys[depth_ - 1]) &&
        type == (depth_ == list_depth ? Value::Type::List : Value::Type::Map)) {
      ++matched_depth_;
      retained_count_before_item_ = retained_count_;
    }
    ++depth_;
  }

  // Returns the number of the container's items that were consumed.
  std::size_t close_container() {
    if (depth_-- != matched_depth_) return 0;
    --matched_depth_;
    return std::exchange(consumed_count_, 0);
  }

  // Passes `value` to the handler if it is an item or a sibling. Returns whether it was consumed.
  bool dispatch_value(Value& value, std::string_view key) {
    ++retained_count_;
    if (depth_ != matched_depth_) return false;
    if (depth_ == items_.keys.size()) items_.on_sibling(key, value);
    if (depth_ <= items_.keys.size()) return false;
    const bool is_consumed = items_.consume_item(value);
    if (is_consumed) {
      ++consumed_count_;
      retained_count_ = retained_count_before_item_;
    }
    retained_count_before_item_ = retained_count_;
    return is_consumed;
  }

  bool exceeds_value_limit() const { return retained_count_ > items_.max_value_count; }

 private:
  const JsonItemHandler& items_;
  std::size_t depth_ = 0;
  std::size_t matched_depth_ = 0;  // The number of open containers on the path to the list.
  std::size_t consumed_count_ = 0;
  std::size_t retained_count_ = 0;
  std::size_t retained_count_before_item_ = 0;
};

// A Boost.JSON handler. Completed values are kept on a stack until their container ends.
struct JsonValueBuilder {
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  struct Key {
    std::string text;
    Position position;
  };

  // Set when parsing a file, which is decoded as kubectl decodes it.
  std::optional<PositionCursor> cursor;
  std::vector<Value> values;
  std::vector<Key> keys;
  std::string partial;
  std::optional<Member> duplicate;
  DuplicateKeyCollector* duplicate_keys = nullptr;
  std::optional<ItemFinder> finder;

  std::string_view get_last_key() const {
    return keys.empty() ? std::string_view() : keys.back().text;
  }

  bool open_container(Value::Type type) {
    if (finder) finder->open_container(type, get_last_key());
    return true;
  }

  bool add_value(Value value, BoostErrorCode& error) {
    if (finder) {
      if (finder->dispatch_value(value, get_last_key())) return true;
      if (finder->exceeds_value_limit()) {
        error = json::error::array_too_large;
        return false;
      }
    }
    values.push_back(std::move(value));
    return true;
  }

  std::string complete_string(json::string_view last_part) {
    if (partial.empty()) return last_part;
    return std::exchange(partial, {}).append(last_part);
  }

  bool on_object_end(std::size_t count, BoostErrorCode& error) {
    if (finder) finder->close_container();
    std::vector<Member> members;
    members.reserve(count);
    for (std::size_t remaining_count = count; remaining_count > 0; --remaining_count) {
      Key& key = keys[keys.size() - remaining_count];
      members.emplace_back(std::move(key.text), std::move(values[values.size() - remaining_count]));
      members.back().value.set_position(key.position);
    }
    const Position first = count > 0 ? members.front().value.position() : Position();
    keys.resize(keys.size() - count);
    values.resize(values.size() - count);
    if (duplicate_keys != nullptr) duplicate_keys->remove_overridden_members(members);
    auto map = Value::from_members(std::move(members));
    if (!map) {
      duplicate = std::move(map.error());
      error = json::error::syntax;
      return false;
    }
    map->set_position(first);
    return add_value(*std::move(map), error);
  }

  bool on_array_end(std::size_t count, BoostErrorCode& error) {
    if (finder) count -= finder->close_container();
    const auto first = values.end() - static_cast<std::ptrdiff_t>(count);
    std::vector<Value> items(std::make_move_iterator(first), std::make_move_iterator(values.end()));
    values.erase(first, values.end());
    return add_value(Value::list(std::move(items)), error);
  }

  bool on_key(json::string_view part, std::size_t, BoostErrorCode&) {
    const Position position = cursor ? cursor->advance_to_position(part.data() - 1) : Position();
    keys.emplace_back(complete_string(part), position);
    return true;
  }

  bool on_string_part(json::string_view part, std::size_t, BoostErrorCode&) {
    partial.append(part);
    return true;
  }

  bool on_double(double number, json::string_view, BoostErrorCode& error) {
    if (std::isfinite(number)) return add_value(cursor ? normalize_number(number) : number, error);
    error = json::error::exponent_overflow;
    return false;
  }

  bool on_key_part(json::string_view part, std::size_t size, BoostErrorCode& error) {
    return on_string_part(part, size, error);
  }
  bool on_string(json::string_view part, std::size_t, BoostErrorCode& error) {
    return add_value(complete_string(part), error);
  }
  bool on_int64(std::int64_t number, json::string_view, BoostErrorCode& error) {
    return add_value(number, error);
  }
  // Kubernetes also decodes an integer that exceeds int64 as a double.
  bool on_uint64(std::uint64_t number, json::string_view, BoostErrorCode& error) {
    return add_value(static_cast<double>(number), error);
  }
  bool on_bool(bool boolean, BoostErrorCode& error) { return add_value(boolean, error); }
  bool on_null(BoostErrorCode& error) { return add_value({}, error); }
  bool on_object_begin(BoostErrorCode&) { return open_container(Value::Type::Map); }
  bool on_array_begin(BoostErrorCode&) { return open_container(Value::Type::List); }
  static bool on_document_begin(BoostErrorCode&) { return true; }
  static bool on_document_end(BoostErrorCode&) { return true; }
  static bool on_number_part(json::string_view, BoostErrorCode&) { return true; }
  static bool on_comment_part(json::string_view, BoostErrorCode&) { return true; }
  static bool on_comment(json::string_view, BoostErrorCode&) { return true; }
};

Error describe_error(const JsonValueBuilder& builder, const BoostErrorCode& error,
                     std::string_view source, Position position, const JsonItemHandler* items) {
  if (builder.duplicate) {
    return {Error::Kind::BadInput,
            fmt::format("{}: duplicate key {}",
                        format_location(source, builder.duplicate->value.position()),
                        to_json(builder.duplicate->key)),
            "keep one of the two"};
  }
  if (items != nullptr && error == json::error::array_too_large) {
    return make_bad_input_error(
               fmt::format("{}: more than {} values at once", source, items->max_value_count))
        .error();
  }
  const std::string problem = error == json::error::too_deep
                                  ? fmt::format("nested deeper than {} levels", kMaxDepth)
                                  : "invalid JSON: " + error.message();
  return make_bad_input_error(fmt::format("{}: {}", format_location(source, position), problem))
      .error();
}

JsonPrefix parse_json_values(std::string_view text, std::string_view source,
                             std::optional<PositionCursor> cursor,
                             DuplicateKeyCollector* duplicate_keys = nullptr,
                             const JsonItemHandler* items = nullptr) {
  json::parse_options options;
  options.max_depth = kMaxDepth;
  options.numbers = json::number_precision::precise;
  options.allow_invalid_utf16 = cursor.has_value();
  json::basic_parser<JsonValueBuilder> parser(options);
  JsonValueBuilder& builder = parser.handler();
  builder.cursor = cursor;
  builder.duplicate_keys = duplicate_keys;
  if (items != nullptr) builder.finder.emplace(*items);
  JsonPrefix prefix;
  std::string_view rest = strip_whitespace(text);
  for (std::size_t count = 0; !rest.empty(); ++count) {
    BoostErrorCode error;
    parser.reset();
    const std::size_t length = parser.write_some(false, rest.data(), rest.size(), error);
    if (error) {
      const Position position =
          cursor.value_or(PositionCursor(text)).advance_to_position(rest.data() + length);
      prefix.error = describe_error(builder, error, source, position, items);
      prefix.is_syntax_error = !builder.duplicate && error != json::error::exponent_overflow;
      const std::string_view parsed = strip_whitespace({text.begin(), rest.begin()});
      prefix.rest = count == 0 ? text : std::string_view(parsed.end(), text.end());
      builder.values.resize(count);
      break;
    }
    rest = strip_whitespace(rest.substr(length));
  }
  prefix.values = std::move(builder.values);
  return prefix;
}

Result<std::vector<Value>> require_complete_json(JsonPrefix prefix) {
  if (prefix.error) return std::unexpected(*std::move(prefix.error));
  return std::move(prefix.values);
}

Result<Value> parse_single_json_value(std::string_view text, std::string_view source,
                                      const JsonItemHandler* items) {
  std::vector<Value> values =
      TRY(require_complete_json(parse_json_values(text, source, std::nullopt, nullptr, items)));
  if (values.size() != 1)
    return make_bad_input_error(fmt::format("{}: expected one JSON value", source));
  return std::move(values.front());
}

}  // namespace

Result<Value> parse_json(std::string_view text, std::string_view source) {
  return parse_single_json_value(text, source, nullptr);
}

Result<Value> parse_json(std::string_view text, std::string_view source,
                         const JsonItemHandler& items) {
  return parse_single_json_value(text, source, &items);
}

JsonPrefix parse_json_prefix(std::string_view text, std::string_view source, Position start,
                             DuplicateKeyCollector* duplicate_keys) {
  return parse_json_values(text, source, PositionCursor(text, start), duplicate_keys);
}

Result<std::vector<Value>> parse_json_stream(std::string_view text, std::string_view source,
                                             std::uint32_t lines_before) {
  return require_complete_json(parse_json_prefix(text, source, {lines_before + 1, 1}, nullptr));
}

Value normalize_number(double number) {
  if (std::trunc(number) != number || std::abs(number) >= 0x1p63) return number;
  if (std::abs(number) <= 0x1p53) return static_cast<std::int64_t>(number);
  // Go writes the shortest digit sequence that round-trips the float, and pads it with zeros.
  std::array<char, 32> buffer{};
  std::string digits(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
  const std::size_t exponent_index = digits.find('e');
  const std::size_t exponent =
      parse_number<std::size_t>(digits.substr(exponent_index + 2)).value_or(0);
  digits.resize(exponent_index);
  std::erase(digits, '.');
  digits.resize(exponent + (number < 0 ? 2 : 1), '0');
  const auto integer = parse_number<std::int64_t>(digits);
  return integer ? Value(*integer) : Value(number);
}

}  // namespace crdsmith
