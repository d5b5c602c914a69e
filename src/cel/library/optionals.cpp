#include "cel/library/libraries.hpp"

namespace crdsmith::cel {
namespace {

Datum make_empty_optional() { return Datum::make_optional(std::nullopt); }
Datum make_present_optional(const Datum& value) {
  return value.is_error() ? value : Datum::make_optional(value);
}

bool is_zero(const Datum& value) {
  switch (value.get_kind()) {
    case Kind::Double:
      return value.get_double() == 0;
    case Kind::Timestamp:
      return value.get_int() == kMinTimestampSeconds && value.get_timestamp().nanoseconds == 0;
    case Kind::List:
    case Kind::Map:
      // The API server's schema-typed lists and maps are never zero values.
      return value.get_element_count() == 0 &&
             (value.get_schema() == nullptr ||
              value.get_schema() == &schema::Schema::get_untyped_schema());
    default:
      return value.get_kind() <= Kind::Duration && value.get_int() == 0;
  }
}

Datum unwrap_optionals(Arguments a) {
  std::vector<Datum> values;
  for (const Datum& item : a[0].get_items()) {
    if (item.get_kind() != Kind::Optional)
      return Datum::make_error("an item of the list is not optional");
    if (item.get_optional() != nullptr) values.push_back(*item.get_optional());
  }
  return Datum::make_list(values);
}

constexpr Overload kOptionalOverloads[] = {
    {"optional.of(T) -> optional(T)", [](Arguments a) { return make_present_optional(a[0]); }},
    {"optional.ofNonZeroValue(T) -> optional(T)",
     [](Arguments a) {
       return is_zero(a[0]) ? make_empty_optional() : make_present_optional(a[0]);
     }},
    {"optional.none() -> optional(T)", [](Arguments) { return make_empty_optional(); }},
    {"<optional(T)>.hasValue() -> bool",
     [](Arguments a) { return Datum::make_bool(a[0].get_optional() != nullptr); }},
    {"<optional(T)>.value() -> T",
     [](Arguments a) {
       return a[0].get_optional() != nullptr ? *a[0].get_optional()
                                             : Datum::make_error("optional.none() dereference");
     }},
    // The evaluator implements these overloads directly.
    {"<optional(T)>.or(optional(T)) -> optional(T)", nullptr},
    {"<optional(T)>.orValue(T) -> T", nullptr},
    {"_[?_](list(T), int) -> optional(T)", nullptr},
    {"_[?_](optional(list(T)), int) -> optional(T)", nullptr},
    {"_[?_](map(K, V), K) -> optional(V)", nullptr},
    {"_[?_](optional(map(K, V)), K) -> optional(V)", nullptr},
    {"_[_](optional(list(T)), int) -> optional(T)", nullptr},
    {"_[_](optional(map(K, V)), K) -> optional(V)", nullptr},
};

constexpr Overload kOptionalListOverloads[] = {
    {"<list(T)>.first() -> optional(T)",
     [](Arguments a) {
       return a[0].get_element_count() == 0 ? make_empty_optional()
                                            : make_present_optional(a[0].at(0));
     }},
    {"<list(T)>.last() -> optional(T)",
     [](Arguments a) {
       return a[0].get_element_count() == 0
                  ? make_empty_optional()
                  : make_present_optional(a[0].at(a[0].get_element_count() - 1));
     }},
    {"optional.unwrap(list(optional(T))) -> list(T)", unwrap_optionals},
    {"<list(optional(T))>.unwrapOpt() -> list(T)", unwrap_optionals},
};

}  // namespace

Library get_optional_library() { return kOptionalOverloads; }
Library get_optional_list_library() { return kOptionalListOverloads; }

}  // namespace crdsmith::cel
