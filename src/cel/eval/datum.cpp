#include "cel/eval/datum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "cel/check/fields.hpp"
#include "cel/eval/release.hpp"
#include "cel/library/overload.hpp"

namespace crdsmith::cel {
namespace {

using schema::Schema;

thread_local Arena* current_arena = nullptr;

// A value without a schema type, which supports only equality.
struct UntypedValue final : Opaque {
  explicit UntypedValue(const Value& stored_value) : value(stored_value) {}
  std::string_view get_type_name() const override { return "unknown"; }
  bool equals(const Opaque& other) const override {
    return value == static_cast<const UntypedValue&>(other).value;
  }

  const Value& value;
};

Datum parse_formatted_string(const std::string& text, std::string_view format) {
  if (format == "duration") {
    if (const auto duration = formats::parse_duration_format(text))
      return Datum::make_duration(*duration);
    return Datum::make_error(
        fmt::format("Invalid duration {0}: unable to parse {0} as duration", text));
  }
  if (format == "byte") {
    if (const auto bytes = formats::parse_byte_format(text, get_current_version()))
      return Datum::make_bytes(*bytes);
  } else if (format == "date" || format == "date-time") {
    const auto instant =
        format == "date" ? formats::parse_date(text) : formats::parse_date_time(text);
    if (instant) return Datum::make_timestamp(*instant);
  } else {
    return Datum::make_view(text);
  }
  return Datum::make_error(fmt::format("Invalid {} formatted string {}", format, text));
}

Datum make_type_error(const Value& value, const Schema& schema) {
  if (schema.is_int_or_string) {
    return Datum::make_error(
        "invalid data, expected XIntOrString value to be either a string or integer");
  }
  static constexpr std::array kGoTypes = {
      "nil", "bool", "int64", "float64", "string", "[]interface {}", "map[string]interface {}"};
  const auto expected = [&](const char* type) {
    return Datum::make_error(fmt::format("invalid data, expected {}, got {}", type,
                                         kGoTypes[std::to_underlying(value.type())]));
  };
  switch (schema.type) {
    case Schema::Type::Boolean:
      return expected("bool");
    case Schema::Type::Number:
      return expected(schema.is_integer ? "int" : "float");
    case Schema::Type::String:
      return expected("string");
    case Schema::Type::List:
      return Datum::make_error(
          "invalid data, expected an array for the provided schema with type=array");
    case Schema::Type::Map:
      return Datum::make_error(
          "invalid data, expected a map for the provided schema with type=object");
    case Schema::Type::Any:
      break;
  }
  return Datum::make_opaque(std::make_unique<UntypedValue>(value));
}

// The key order of constructed maps. Equal numbers of different kinds are the same key.
bool is_key_less(const Datum& left, const Datum& right) {
  const auto order = compare_values(left, right);
  if (order) return std::is_lt(*order);
  return left.get_kind() < right.get_kind();
}

}  // namespace

Arena::Arena(k8s::KubernetesVersion kubernetes_version)
    : outer_(std::exchange(current_arena, this)),
      kubernetes_version_(kubernetes_version),
      memory_(first_block_, sizeof first_block_) {}

Arena& Arena::get_current_arena() { return *current_arena; }

void Arena::close() {
  if (current_arena == this) current_arena = outer_;
}

template <class Element>
const Element* Datum::copy_to_arena(std::span<const Element> elements) {
  if (elements.empty()) return nullptr;
  current_arena->bytes_ += elements.size_bytes();
  auto* copy = static_cast<Element*>(
      current_arena->memory_.allocate(elements.size_bytes(), alignof(Element)));
  std::uninitialized_copy(elements.begin(), elements.end(), copy);
  return copy;
}

Datum Datum::make_error(std::string_view message) {
  return {Kind::Error, std::ssize(message), copy_to_arena<char>(message)};
}

Datum Datum::make_panic(std::string_view message) {
  Datum datum = make_error(message);
  datum.error_class_ = ErrorClass::Panic;
  return datum;
}

Datum Datum::make_overload_error(std::string_view function) {
  Datum datum = function.empty() ? make_view("no such overload", Kind::Error)
                                 : make_error(fmt::format("no such overload: {}", function));
  datum.error_class_ = ErrorClass::NoOverload;
  return datum;
}

Datum Datum::make_timestamp(formats::Instant instant) {
  Datum datum(Kind::Timestamp, instant.seconds);
  datum.nanoseconds_ = instant.nanoseconds;
  datum.utc_offset_minutes_ = static_cast<std::int16_t>(instant.utc_offset / 60);
  return datum;
}

formats::Instant Datum::get_timestamp() const {
  return {word_, nanoseconds_, utc_offset_minutes_ * 60};
}

Datum Datum::make_string(std::string_view text) {
  return {Kind::String, std::ssize(text), copy_to_arena<char>(text)};
}
Datum Datum::make_bytes(std::string_view bytes) {
  return {Kind::Bytes, std::ssize(bytes), copy_to_arena<char>(bytes)};
}
Datum Datum::make_view(std::string_view text, Kind kind) {
  return {kind, std::ssize(text), text.data()};
}

Datum Datum::make_list(std::span<const Datum> items, const Schema* schema) {
  Datum list(Kind::List, std::ssize(items), copy_to_arena(items));
  list.schema_ = schema;
  return list;
}

Datum Datum::make_map(std::span<const Datum> keys_and_values) {
  std::vector<const Datum*> keys;
  for (std::size_t i = 0; i < keys_and_values.size(); i += 2) keys.push_back(&keys_and_values[i]);
  std::ranges::stable_sort(keys, is_key_less,
                           [](const Datum* key) -> const Datum& { return *key; });
  std::vector<Datum> sorted;
  for (const Datum* key : keys) {
    if (!sorted.empty() && is_equal(sorted[sorted.size() - 2], *key))
      sorted.resize(sorted.size() - 2);
    sorted.insert(sorted.end(), key, key + 2);
  }
  return {Kind::Map, std::ssize(sorted) / 2, copy_to_arena<Datum>(sorted)};
}

Datum Datum::make_optional(std::optional<Datum> value) {
  return {Kind::Optional, 0, value ? copy_to_arena<Datum>({&*value, 1}) : nullptr};
}

Datum Datum::make_opaque(std::unique_ptr<const Opaque> value) {
  return {Kind::Opaque, 0, current_arena->opaques_.emplace_back(std::move(value)).get()};
}

Datum Datum::wrap_value(const Value& value, const Schema& schema) {
  const bool is_untyped = &schema == &Schema::get_untyped_schema();
  const auto allows = [&](Schema::Type type) {
    return is_untyped || (schema.type == type && !schema.is_int_or_string);
  };
  const auto container = [&](Kind kind) {
    Datum datum(kind, kWrappedValue, &value);
    datum.schema_ = &schema;
    return datum;
  };
  switch (value.type()) {
    case Value::Type::Null:
      return schema.nullable ? Datum()
                             : make_error("invalid data, got null for schema with nullable=false");
    case Value::Type::Boolean:
      if (allows(Schema::Type::Boolean)) return make_bool(value.is_true());
      break;
    case Value::Type::Integer:
      if (is_untyped || schema.is_integer || schema.is_int_or_string)
        return make_int(value.integer());
      [[fallthrough]];
    case Value::Type::Real:
      if (allows(Schema::Type::Number) && !schema.is_integer) return make_double(value.real());
      break;
    case Value::Type::String:
      if (schema.is_int_or_string) return make_view(value.text());
      if (!allows(Schema::Type::String)) break;
      return schema.format.empty() ? make_view(value.text())
                                   : parse_formatted_string(value.text(), schema.format);
    case Value::Type::List:
      if (allows(Schema::Type::List)) return container(Kind::List);
      break;
    case Value::Type::Map:
      if (!allows(Schema::Type::Map)) break;
      return container(!is_untyped && has_fields(schema) ? Kind::Object : Kind::Map);
  }
  return make_type_error(value, schema);
}

std::size_t Datum::get_element_count() const {
  const Value* value = get_wrapped_value();
  if (value == nullptr) return static_cast<std::size_t>(word_);
  return kind_ == Kind::List ? value->items().size() : value->members().size();
}

Datum Datum::at(std::size_t index) const {
  const Value* value = get_wrapped_value();
  if (value == nullptr)
    return static_cast<const Datum*>(pointer_)[kind_ == Kind::List ? index : 2 * index + 1];
  if (kind_ == Kind::List) return wrap_value(value->items()[index], schema_->get_item_schema());
  const Member& member = value->members()[index];
  const Schema* schema = find_visible_member(*schema_, member.key);
  return schema != nullptr ? wrap_value(member.value, *schema)
                           : make_error("no such key: " + member.key);
}

Datum Datum::get_key(std::size_t index) const {
  const Value* value = get_wrapped_value();
  if (value == nullptr) return static_cast<const Datum*>(pointer_)[2 * index];
  const std::string& key = value->members()[index].key;
  return kind_ == Kind::Object ? make_string(escape_field(key).value_or(key)) : make_view(key);
}

std::vector<Datum> Datum::get_items() const {
  std::vector<Datum> all;
  all.reserve(get_element_count());
  for (std::size_t i = 0, size = get_element_count(); i < size; ++i) all.push_back(at(i));
  return all;
}

std::optional<Datum> Datum::find(const Datum& key) const {
  const Value* value = get_wrapped_value();
  if (value == nullptr) {
    const auto indexes = std::views::iota(std::size_t{0}, get_element_count());
    auto index = std::ranges::lower_bound(indexes, key, is_key_less,
                                          [&](std::size_t i) { return get_key(i); });
    for (; index != indexes.end() && !is_key_less(key, get_key(*index)); ++index) {
      if (is_equal(get_key(*index), key)) return at(*index);
    }
    return std::nullopt;
  }
  if (key.get_kind() != Kind::String) return make_no_overload_error();
  std::optional<std::string> unescaped;
  if (kind_ == Kind::Object && key.get_text().contains("__")) {
    unescaped = unescape_field(key.get_text());
    if (!unescaped) return std::nullopt;
  }
  const std::string_view name = unescaped ? *unescaped : key.get_text();
  const Value* member = value->find(name);
  if (member == nullptr || (kind_ == Kind::Object && member->is_null())) return std::nullopt;
  const Schema* schema = find_visible_member(*schema_, name);
  if (schema == nullptr) return std::nullopt;
  return wrap_value(*member, *schema);
}

std::string_view Datum::get_type_name() const {
  static constexpr std::array<std::string_view, std::to_underlying(Kind::Opaque)> kNames = {
      "error",
      "null_type",
      "bool",
      "int",
      "uint",
      "double",
      "string",
      "bytes",
      "google.protobuf.Duration",
      "google.protobuf.Timestamp",
      "list",
      "map",
      "map",
      "type",
      "optional_type"};
  if (kind_ == Kind::Optional && !is_change_active(k8s::Change::CelOptionalTypeName))
    return "optional";
  return kind_ == Kind::Opaque ? get_opaque().get_type_name() : kNames[std::to_underlying(kind_)];
}

std::uint64_t Datum::get_cost_size() const {
  switch (kind_) {
    case Kind::String:
      return static_cast<std::uint64_t>(
          std::ranges::count_if(get_text(), [](char byte) { return (byte & 0xC0) != 0x80; }));
    case Kind::Bytes:
      return get_text().size();
    case Kind::List:
    case Kind::Map:
    case Kind::Object:
      return get_element_count();
    case Kind::Optional:
      return get_optional() != nullptr && is_change_active(k8s::Change::CelOptionalCostSize) &&
                     !is_change_active(k8s::Change::CelOptionalUnitCostSize)
                 ? get_optional()->get_cost_size()
                 : 1;
    case Kind::Opaque:
      return get_opaque().get_cost_size();
    default:
      return 1;
  }
}

}  // namespace crdsmith::cel
