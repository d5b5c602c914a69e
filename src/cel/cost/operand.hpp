#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cel/cost/schema_sizes.hpp"
#include "cel/cost/size.hpp"
#include "cel/syntax/expression.hpp"

namespace crdsmith::k8s {
enum class Change : std::uint8_t;
}

namespace crdsmith::cel::cost {

// The steps from a variable to a value: escaped field names, "@items", "@keys" and "@values". The
// first step, whatever its name, stands for `self`.
//
// The API server extends a path with Go's `append`, so paths with a common prefix can share an
// array, and extending one overwrites a step of another. That changes estimates, so this class
// shares and grows its array in the same way.
class ValuePath {
 public:
  bool empty() const { return length_ == 0; }
  std::span<const std::string_view> get_steps() const;
  ValuePath append_step(std::string_view step) const;

 private:
  std::shared_ptr<std::vector<std::string_view>> array_;
  std::size_t length_ = 0;
};

// The estimated cost, path and size of a subexpression.
struct Operand {
  const Expression* node = nullptr;
  std::uint64_t cost = 0;
  ValuePath path;
  std::optional<Size> size;  // If unset, SizeResolver derives it from `path` or from the type.
  std::optional<Size> fallback_size;  // The size of a variable whose path does not resolve.
  // Whether this is a list or map that consists of literals or of the results of a comprehension.
  bool has_computed_items = false;
  // The size of the items if `has_computed_items` is true, or the size of the argument of
  // `optional.of`.
  std::optional<Size> item_size;
  // The operand that caused `size` to be unknown, if that is not `node` itself.
  const Expression* unsized_origin = nullptr;
};

// Looks up the sizes of operands in the schema of `self`.
class SizeResolver {
 public:
  SizeResolver(const schema::Schema& self, SchemaSizes& sizes) : self_(&self), sizes_(&sizes) {}

  bool has_change(k8s::Change change) const;

  // Sets `operand.size` if it is unset and can be derived. Later writes to the backing array of
  // `operand.path` then do not affect `operand.size`.
  void resolve_size(Operand& operand);
  Size get_size(Operand& operand);
  // Returns the size that the schema declares for the items of `list`.
  Size get_schema_item_size(const Operand& list);
  // Returns the size of a value of `type`, or `std::nullopt` if `type` has no fixed size.
  std::optional<Size> get_type_size(const Type& type) const;
  const schema::Schema* find_node(const ValuePath& path) const;

  // Returns the nodes whose sizes were read, in order and with duplicates.
  std::vector<const schema::Schema*> take_sized_nodes() { return std::move(sized_nodes_); }

 private:
  Size read_node_size(const schema::Schema& node);

  const schema::Schema* self_;
  SchemaSizes* sizes_;
  std::vector<const schema::Schema*> sized_nodes_;
};

}  // namespace crdsmith::cel::cost
