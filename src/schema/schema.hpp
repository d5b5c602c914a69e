#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/exclusive_fields.hpp"
#include "value/value.hpp"

namespace crdsmith::schema {

// A `minimum` or `maximum`.
struct Bound {
  double limit = 0;
  bool is_exclusive = false;

  bool operator==(const Bound&) const = default;
};

// Limits on the characters of a string, the items of a list or the members of a map.
struct SizeRange {
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;

  bool operator==(const SizeRange&) const = default;
};

// A node of a structural schema, or of a constraint under its allOf, anyOf, oneOf or not.
struct Schema {
  // Integers and floats are one type, as in the API server's field manager.
  enum class Type : std::uint8_t { Any, Boolean, Number, String, List, Map };
  enum class ListType : std::uint8_t { Atomic, Set, Map };

  // Compiles an openAPIV3Schema, whose root is always a resource.
  static Schema compile_root(const Value& openapi);
  // Returns the schema that accepts and preserves every value.
  static const Schema& get_untyped_schema();

  // Returns the schema of the member `key`, or nullptr if the API server prunes that member.
  const Schema* find_member(std::string_view key) const;
  // Returns the schema of members that are not in `properties`, or nullptr if they are pruned.
  const Schema* find_additional_properties() const;
  const Schema& get_item_schema() const;

  Type type = Type::Any;
  bool nullable = false;
  Value default_value;
  bool preserves_unknown_fields = false;
  bool is_resource = false;  // Whether the value has implicit apiVersion, kind and metadata fields.
  bool is_atomic_map = false;
  ListType list_type = ListType::Atomic;
  std::vector<std::string> list_keys;
  std::vector<ExclusivePair> exclusive_pairs;
  std::map<std::string, Schema, std::less<>> properties;
  std::shared_ptr<const Schema> additional_properties;
  std::shared_ptr<const Schema> items;

  // The remaining members affect only validation.
  bool is_integer = false;
  bool is_int_or_string = false;
  bool forbids_additional_properties = false;  // `additionalProperties: false`
  bool has_value_schema = false;               // `additionalProperties` is a schema.
  std::string format;
  std::string pattern;
  Value enum_values;  // `enum`
  std::optional<Bound> minimum;
  std::optional<Bound> maximum;
  std::optional<double> multiple_of;
  SizeRange length;
  SizeRange item_count;
  SizeRange member_count;
  std::vector<std::string> required;
  std::vector<Schema> all_of;
  std::vector<Schema> any_of;
  std::vector<Schema> one_of;
  std::shared_ptr<const Schema> not_schema;
  Value x_validations;  // x-kubernetes-validations
};

}  // namespace crdsmith::schema
