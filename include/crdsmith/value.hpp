#pragma once

// `Value` represents every Kubernetes object. Threads may read a Value concurrently while none
// modifies it. The free functions in this header are thread-safe.

#include <concepts>
#include <cstdint>
#include <expected>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "result.hpp"

namespace crdsmith {

// A 1-based location in a source file. Both fields are zero if the value was not read from a file.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  bool operator==(const Position&) const = default;
};

struct Member;

// A JSON value. Accessors never fail: a missing member is null, and an accessor for another type
// returns an empty result. Members are sorted by key, as the API server writes them.
class Value {
 public:
  enum class Type : std::uint8_t { Null, Boolean, Integer, Real, String, List, Map };

  Value();
  Value(bool boolean);
  Value(std::int64_t integer);
  template <std::integral Integer>
  Value(Integer integer) : Value(static_cast<std::int64_t>(integer)) {}
  Value(double real);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  static Value list(std::vector<Value> items = {});
  static Value list_of(std::span<const std::string> texts);
  static Value map();
  static Value map(std::initializer_list<Member> members);
  // If two members have the same key, returns the later one as the error.
  static std::expected<Value, Member> from_members(std::vector<Member> members);

  Type type() const { return static_cast<Type>(data_.index()); }
  bool is_null() const { return type() == Type::Null; }
  bool is_string() const { return type() == Type::String; }
  bool is_number() const { return type() == Type::Integer || type() == Type::Real; }
  bool is_list() const { return type() == Type::List; }
  bool is_map() const { return type() == Type::Map; }
  // Returns the OpenAPI type name, such as "string" or "object".
  std::string_view type_name() const;

  bool is_true() const;
  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  // Returns `text()` of each item of a list.
  std::vector<std::string> texts() const;
  std::span<const Value> items() const;
  std::span<Value> items();
  std::span<const Member> members() const;

  const Value& operator[](std::string_view key) const;
  const Value* find(std::string_view key) const;
  Value* find(std::string_view key);

  // Returns the member `key`, inserting null if it is missing. A value that is not a map is first
  // replaced by an empty map.
  Value& ensure(std::string_view key);
  void erase(std::string_view key);
  // A value that is not a list is first replaced by an empty list.
  void append(Value item);

  Position position() const { return position_; }
  void set_position(Position position) { position_ = position; }

  // Ignores source positions. Numbers compare by value, so 1 equals 1.0.
  bool operator==(const Value& other) const;

 private:
  using Items = std::vector<Value>;
  using Members = std::vector<Member>;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, Items, Members> data_;
  Position position_;
};

struct Member {
  std::string key;
  Value value;

  bool operator==(const Member&) const = default;
};

inline Value::Value() = default;
inline Value::Value(Value&& other) noexcept = default;

// Parses `text`, which must be exactly one YAML or JSON document, as kubectl does. `name`
// identifies the text in error messages.
Result<Value> parse_value(std::string_view text, std::string_view name = "<text>");

// Returns `value` as JSON on one line.
std::string to_json(const Value& value);

// Returns `map`, which must be a map, as a YAML document that ends in a line feed.
std::string to_yaml(const Value& map);

}  // namespace crdsmith
