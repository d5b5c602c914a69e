#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "schema/schema.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith::fieldpath {

// A set of field paths, such as the fields that one field manager owns. `fieldsV1` serializes it as
// a tree with the keys f:, k:, v:, i: and ".".
class FieldSet {
 public:
  static Result<FieldSet> parse(const Value& fields_v1);
  // Parses the value of one key of a `fieldsV1`, where an empty map means that the key is a member.
  static Result<FieldSet> parse_child(const Value& node);

  // Returns all fields of `value`, at the finest granularity that `schema` allows.
  static FieldSet from_value(const Value& value,
                             const schema::Schema& schema = schema::Schema::get_untyped_schema());

  Value to_fields_v1() const;

  bool empty() const { return !is_member_ && children_.empty(); }
  // Returns the subset at and below the map member `name`.
  const FieldSet& get_field(std::string_view name) const;
  // Returns the subset at and below the canonical path element `element`.
  const FieldSet& get_child(std::string_view element) const;

  // Replaces the subset at and below the map member `name`.
  void set_field(std::string_view name, FieldSet fields);

  // `path` is a sequence of canonical path elements. Its prefixes are members only if inserted.
  void insert(std::span<const std::string> path);
  bool contains(std::span<const std::string> path) const;
  // These functions return, remove and add the subset at and below `path`, respectively.
  const FieldSet& get_subset(std::span<const std::string> path) const;
  FieldSet extract_subset(std::span<const std::string> path);
  void insert_subset(std::span<const std::string> path, const FieldSet& subset);

  // Union, intersection and difference. Each operation stores its result in this set.
  void union_with_set(const FieldSet& other);
  void intersect_with_set(const FieldSet& other);
  void subtract(const FieldSet& other);
  // Returns whether the intersection is not empty, without building it.
  bool intersects(const FieldSet& other) const;

  // Converts the ownership of `value` from schema `from` to schema `to`. If an atomic list or map
  // becomes granular, its children are added to the set. List items are rekeyed according to `to`.
  void reconcile_with_schema(const Value& value, const schema::Schema& from,
                             const schema::Schema& to);

  // Calls `visit` for each member of the set. A pointer is null if that object lacks the field. The
  // path has the list indexes of `first`, for the items that `first` contains.
  using PairVisitor = std::function<void(const Path&, const Value* first, const Value* second)>;
  void for_each_member(const Value& first, const Value& second, const PairVisitor& visit) const;

  bool operator==(const FieldSet&) const = default;

 private:
  void for_each_member(const Value* first, const Value* second, Path& path,
                       const PairVisitor& visit) const;

  bool is_member_ = false;
  std::map<std::string, FieldSet, std::less<>> children_;
};

}  // namespace crdsmith::fieldpath
