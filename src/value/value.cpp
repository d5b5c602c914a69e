#include "value/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace crdsmith {
namespace {

template <class Members>
auto find_lower_bound(Members& members, std::string_view key) {
  return std::ranges::lower_bound(members, key, std::less<>(), &Member::key);
}

}  // namespace

std::string format_location(std::string_view file, Position position) {
  if (position.line == 0) return std::string(file);
  return fmt::format("{}:{}:{}", file, position.line, position.column);
}

Value::Value(bool boolean) : data_(boolean) {}
Value::Value(std::int64_t integer) : data_(integer) {}
Value::Value(double real) : data_(real) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(const Value& other) = default;
Value::~Value() = default;

// Both assignments use a temporary, because `other` may be a descendant of this value.
Value& Value::operator=(const Value& other) { return *this = Value(other); }

Value& Value::operator=(Value&& other) noexcept {
  Value temporary(std::move(other));
  data_ = std::move(temporary.data_);
  position_ = temporary.position_;
  return *this;
}

Value Value::list(std::vector<Value> items) {
  Value value;
  value.data_ = std::move(items);
  return value;
}

Value Value::list_of(std::span<const std::string> texts) {
  return list({texts.begin(), texts.end()});
}

Value Value::map() {
  Value value;
  value.data_ = Members();
  return value;
}

Value Value::map(std::initializer_list<Member> members) {
  Value value = map();
  for (const Member& member : members) value.ensure(member.key) = member.value;
  return value;
}

std::expected<Value, Member> Value::from_members(std::vector<Member> members) {
  if (std::ranges::adjacent_find(members, std::greater_equal(), &Member::key) != members.end()) {
    std::ranges::stable_sort(members, {}, &Member::key);
    const auto duplicate = std::ranges::adjacent_find(members, {}, &Member::key);
    if (duplicate != members.end()) return std::unexpected(std::move(duplicate[1]));
  }
  Value value;
  value.data_ = std::move(members);
  return value;
}

std::string_view Value::type_name() const {
  static constexpr std::array kNames = {"null",   "boolean", "integer", "number",
                                        "string", "array",   "object"};
  return kNames.at(data_.index());
}

bool Value::is_true() const { return type() == Type::Boolean && std::get<bool>(data_); }

std::int64_t Value::integer() const {
  return type() == Type::Integer ? std::get<std::int64_t>(data_) : 0;
}

double Value::real() const {
  return type() == Type::Real ? std::get<double>(data_) : static_cast<double>(integer());
}

const std::string& Value::text() const {
  static const std::string kEmpty;
  return is_string() ? std::get<std::string>(data_) : kEmpty;
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> texts;
  for (const Value& item : items()) texts.push_back(item.text());
  return texts;
}

std::span<const Value> Value::items() const {
  return is_list() ? std::span(std::get<Items>(data_)) : std::span<const Value>();
}

std::span<Value> Value::items() {
  return is_list() ? std::span(std::get<Items>(data_)) : std::span<Value>();
}

std::span<const Member> Value::members() const {
  return is_map() ? std::span(std::get<Members>(data_)) : std::span<const Member>();
}

const Value& Value::operator[](std::string_view key) const {
  static const Value kNull;
  const Value* found = find(key);
  return found != nullptr ? *found : kNull;
}

const Value* Value::find(std::string_view key) const {
  // A linear search is faster for small maps, because most keys already differ in length.
  constexpr std::size_t kMaxLinearSearchCount = 12;
  const auto all = members();
  const auto member = all.size() <= kMaxLinearSearchCount
                          ? std::ranges::find(all, key, &Member::key)
                          : find_lower_bound(all, key);
  return member != all.end() && member->key == key ? &member->value : nullptr;
}

Value* Value::find(std::string_view key) {
  return const_cast<Value*>(std::as_const(*this).find(key));
}

Value& Value::ensure(std::string_view key) {
  if (!is_map()) data_ = Members();
  auto& all = std::get<Members>(data_);
  auto member = find_lower_bound(all, key);
  if (member == all.end() || member->key != key) {
    member = all.insert(member, Member{std::string(key), {}});
  }
  return member->value;
}

void Value::erase(std::string_view key) {
  if (find(key) == nullptr) return;
  auto& all = std::get<Members>(data_);
  all.erase(find_lower_bound(all, key));
}

void Value::append(Value item) {
  if (!is_list()) data_ = Items();
  std::get<Items>(data_).push_back(std::move(item));
}

bool Value::operator==(const Value& other) const {
  if (type() == other.type()) return data_ == other.data_;
  return is_number() && other.is_number() && real() == other.real();
}

}  // namespace crdsmith
