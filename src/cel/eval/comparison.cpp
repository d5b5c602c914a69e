#include <fmt/format.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "cel/check/fields.hpp"
#include "cel/eval/datum.hpp"
#include "cel/eval/release.hpp"
#include "cel/library/overload.hpp"

namespace crdsmith::cel {
namespace {

using schema::Schema;
using ListType = Schema::ListType;

bool is_true(const Datum& datum) { return datum.get_kind() == Kind::Bool && datum.get_bool(); }
bool is_number(Kind kind) {
  return kind == Kind::Int || kind == Kind::Uint || kind == Kind::Double;
}

// The API server's schema-typed lists and maps propagate errors, whereas CEL's native lists and
// maps ignore them.
bool has_typed_schema(const Datum& datum) {
  return datum.get_schema() != nullptr && datum.get_schema() != &Schema::get_untyped_schema();
}

ListType get_list_type(const Datum& list) {
  return list.get_schema() != nullptr ? list.get_schema()->list_type : ListType::Atomic;
}

// The API server hashes items by their Go value, so 1 and 1.0 have different hash keys, as do a
// date and its string representation.
std::string make_hash_key(const Datum& datum) {
  if (datum.get_kind() == Kind::String) return "s" + std::string(datum.get_text());
  if (datum.get_kind() == Kind::Bytes) return "b" + std::string(datum.get_text());
  if (datum.get_kind() == Kind::Double) return fmt::format("d{}", datum.get_double() + 0.0);
  if (datum.get_kind() == Kind::Timestamp) {
    return fmt::format("t{}.{}/{}", datum.get_int(), datum.get_timestamp().nanoseconds,
                       datum.get_timestamp().utc_offset);
  }
  return fmt::format("{}{}", datum.get_type_name(), datum.get_int());
}

// Whether list operations read items as values of their schema type, or as stored JSON values.
enum class ItemForm : std::uint8_t { Stored, Typed };

ItemForm get_item_form() {
  return is_change_active(k8s::Change::CelTypedListOperations) ? ItemForm::Typed : ItemForm::Stored;
}

// The index of each key of a set or an associative list.
class ItemIndex {
 public:
  ItemIndex(const Datum& list, ItemForm form) : schema_(*list.get_schema()), form_(form) {
    const Value* stored = form == ItemForm::Stored ? list.get_wrapped_value() : nullptr;
    for (std::size_t i = 0; i < list.get_element_count() && !error_; ++i) {
      const Datum item = stored != nullptr
                             ? Datum::wrap_value(stored->items()[i], Schema::get_untyped_schema())
                             : list.at(i);
      if (check_hashable_item(item)) add_item(item, i);
    }
  }

  // Returns the API server's error for the first item that cannot be in a set.
  const std::optional<Datum>& get_error() const { return error_; }
  std::size_t get_key_count() const { return indexes_.size(); }

  void add_item(const Datum& item, std::size_t index) { indexes_[make_item_key(item)] = index; }
  std::optional<std::size_t> find_item(const Datum& item) {
    if (!check_hashable_item(item)) return std::nullopt;
    const auto match = indexes_.find(make_item_key(item));
    return match != indexes_.end() ? std::optional(match->second) : std::nullopt;
  }

 private:
  bool check_hashable_item(const Datum& item) {
    const Kind kind = item.get_kind();
    if (error_ || schema_.list_type != ListType::Set) return !error_;
    if (form_ == ItemForm::Typed && (is_map(kind) || kind == Kind::List)) {
      error_ = Datum::make_error("listSet operations are only supported on lists of scalar values");
    } else if (form_ == ItemForm::Stored &&
               (is_map(kind) || kind == Kind::List || kind == Kind::Bytes)) {
      const char* slice = kind == Kind::List ? "[]interface {}" : "[]uint8";
      error_ =
          Datum::make_panic(fmt::format("internal error: runtime error: hash of unhashable type {}",
                                        is_map(kind) ? "map[string]interface {}" : slice));
    }
    return !error_;
  }

  std::string make_item_key(const Datum& item) const {
    if (schema_.list_type == ListType::Set) return make_hash_key(item);
    const Value* stored = form_ == ItemForm::Stored ? item.get_wrapped_value() : nullptr;
    std::string keys;
    for (const std::string& key : schema_.list_keys) {
      // The API server looks up a key by its escaped name, which a stored item does not contain.
      const std::string name = escape_field(key).value_or(key);
      const Datum value =
          stored != nullptr ? Datum::wrap_value((*stored)[name], Schema::get_untyped_schema())
          : is_map(item.get_kind()) ? item.find(Datum::make_view(name)).value_or(Datum())
                                    : item;
      keys += make_hash_key(value) + '\0';
    }
    return keys;
  }

  const Schema& schema_;
  ItemForm form_;
  std::unordered_map<std::string, std::size_t> indexes_;
  std::optional<Datum> error_;
};

Datum evaluate_element_equality(const Datum& container, const Datum& left, const Datum& right) {
  if (left.is_error() && has_typed_schema(container)) return left;
  if (has_typed_schema(container) && has_typed_schema(left) && right.get_kind() == Kind::Null)
    return make_no_overload_error();
  const Datum equality = evaluate_equality(left, right);
  return equality.is_error() && !has_typed_schema(container) &&
                 !Arena::get_current_arena().is_exhausted()
             ? Datum::make_bool(true)
             : equality;
}

Datum evaluate_unordered_equality(const Datum& left, const Datum& right) {
  const bool is_set = get_list_type(left) == ListType::Set;
  const ItemForm form = get_item_form();
  // An associative list from the validated object is indexed by its stored key values in every
  // release.
  ItemIndex item_index(left,
                       is_set || left.get_wrapped_value() == nullptr ? form : ItemForm::Stored);
  std::unordered_set<std::size_t> matched_indexes;
  for (const Datum& item : right.get_items()) {
    const std::optional<std::size_t> match_index = item_index.find_item(item);
    if (!match_index) return item_index.get_error().value_or(Datum::make_bool(false));
    matched_indexes.insert(*match_index);
    if (is_set) continue;
    if (const Datum equality = evaluate_element_equality(left, left.at(*match_index), item);
        !is_true(equality))
      return equality;
  }
  return Datum::make_bool(form == ItemForm::Stored ||
                          matched_indexes.size() == item_index.get_key_count());
}

Datum evaluate_list_equality(const Datum& left, const Datum& right) {
  const std::size_t count = left.get_element_count();
  if (count != right.get_element_count()) return Datum::make_bool(false);
  if (get_list_type(left) != ListType::Atomic) return evaluate_unordered_equality(left, right);
  for (std::size_t i = 0; i < count; ++i) {
    if (const Datum equality = evaluate_element_equality(left, left.at(i), right.at(i));
        !is_true(equality))
      return equality;
  }
  return Datum::make_bool(true);
}

Datum evaluate_map_equality(const Datum& left, const Datum& right) {
  const std::size_t count = left.get_element_count();
  if (count != right.get_element_count()) return Datum::make_bool(false);
  for (std::size_t i = 0; i < count; ++i) {
    Datum key = left.get_kind() == Kind::Map ? left.get_key(i) : Datum();
    if (left.get_kind() == Kind::Object) {
      const Member& member = left.get_wrapped_value()->members()[i];
      key = Datum::make_view(member.key);
      if (find_visible_member(*left.get_schema(), member.key) == nullptr) {
        if (right.get_wrapped_value() == nullptr) return make_no_overload_error();
        const Value* other = right.get_wrapped_value()->find(member.key);
        if (other != nullptr && *other != member.value) return Datum::make_bool(false);
        continue;
      }
    }
    const std::optional<Datum> left_value =
        left.get_kind() == Kind::Map ? left.at(i) : left.find(key);
    const std::optional<Datum> right_value = right.find(key);
    if (left_value.has_value() != right_value.has_value()) return Datum::make_bool(false);
    if (!left_value || !right_value) {
      if (is_change_active(k8s::Change::CelNullFieldEquality)) continue;
      return Datum::make_bool(false);
    }
    if (const Datum equality = evaluate_element_equality(left, *left_value, *right_value);
        !is_true(equality))
      return equality;
  }
  return Datum::make_bool(true);
}

double to_double(const Datum& number) {
  if (number.get_kind() == Kind::Double) return number.get_double();
  return number.get_kind() == Kind::Int ? static_cast<double>(number.get_int())
                                        : static_cast<double>(number.get_uint());
}

std::partial_ordering compare_numbers(const Datum& left, const Datum& right) {
  if (left.get_kind() == Kind::Double || right.get_kind() == Kind::Double)
    return to_double(left) <=> to_double(right);
  const auto is_negative = [](const Datum& it) {
    return it.get_kind() == Kind::Int && it.get_int() < 0;
  };
  if (is_negative(left) != is_negative(right)) return is_negative(right) <=> is_negative(left);
  return left.get_uint() <=> right.get_uint();
}

}  // namespace

Datum evaluate_equality(const Datum& left, const Datum& right) {
  const Kind kind = left.get_kind();
  if (kind == Kind::String && right.get_kind() == kind)
    return Datum::make_bool(left.get_text() == right.get_text());
  if (kind == Kind::Null || right.get_kind() == Kind::Null)
    return Datum::make_bool(kind == right.get_kind());
  if (kind == Kind::List || is_map(kind)) {
    if (!Arena::get_current_arena().consume_step())
      return Datum::make_view("too many comparisons", Kind::Error);
    if (kind == Kind::List && right.get_kind() == kind) return evaluate_list_equality(left, right);
    if (is_map(kind) && is_map(right.get_kind())) return evaluate_map_equality(left, right);
    if (!has_typed_schema(left)) return Datum::make_bool(false);
    return right.is_error() ? right : make_no_overload_error();
  }
  if (const auto order = compare_values(left, right)) return Datum::make_bool(std::is_eq(*order));
  if (kind == Kind::Error) return left;
  if (kind != right.get_kind()) return Datum::make_bool(false);
  if (kind == Kind::Type) return Datum::make_bool(left.get_text() == right.get_text());
  if (kind == Kind::Opaque) {
    return Datum::make_bool(left.get_type_name() == right.get_type_name() &&
                            left.get_opaque().equals(right.get_opaque()));
  }
  if (left.get_optional() == nullptr || right.get_optional() == nullptr) {
    return Datum::make_bool(left.get_optional() == right.get_optional());
  }
  return evaluate_equality(*left.get_optional(), *right.get_optional());
}

bool is_equal(const Datum& left, const Datum& right) {
  return is_true(evaluate_equality(left, right));
}

Datum concatenate_lists(const Datum& left, const Datum& right) {
  if (left.get_element_count() == 0 && !has_typed_schema(left)) return right;
  const ListType type = get_list_type(left);
  const ItemForm form = get_item_form();
  std::vector<Datum> items = left.get_items();
  if (type == ListType::Atomic) {
    items.append_range(right.get_items());
    return Datum::make_list(items, form == ItemForm::Stored ? left.get_schema() : nullptr);
  }
  ItemIndex item_index(left, form);
  for (const Datum& item : right.get_items()) {
    const std::optional<std::size_t> match_index = item_index.find_item(item);
    if (item_index.get_error()) break;
    if (!match_index) {
      if (type == ListType::Set) item_index.add_item(item, items.size());
      items.push_back(item);
    } else if (type == ListType::Map) {
      items[*match_index] = item;
    }
  }
  return item_index.get_error().value_or(Datum::make_list(items, left.get_schema()));
}

std::optional<std::partial_ordering> compare_values(const Datum& left, const Datum& right) {
  if (is_number(left.get_kind()) && is_number(right.get_kind()))
    return compare_numbers(left, right);
  if (left.get_kind() != right.get_kind()) return std::nullopt;
  switch (left.get_kind()) {
    case Kind::Bool:
    case Kind::Duration:
      return left.get_int() <=> right.get_int();
    case Kind::String:
    case Kind::Bytes:
      return left.get_text() <=> right.get_text();
    case Kind::Timestamp:
      return std::pair(left.get_int(), left.get_timestamp().nanoseconds) <=>
             std::pair(right.get_int(), right.get_timestamp().nanoseconds);
    default:
      return std::nullopt;
  }
}

}  // namespace crdsmith::cel
