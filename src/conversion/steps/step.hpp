#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "conversion/steps/field_move.hpp"
#include "conversion/steps/type_node.hpp"
#include "rules/arguments.hpp"

namespace crdsmith::conversion {

using rules::Keys;

enum class Direction : std::uint8_t { Forward, Backward };

inline Direction reverse_direction(Direction direction) {
  return direction == Direction::Forward ? Direction::Backward : Direction::Forward;
}

// A conversion step: one item of `steps:`. A step may discard values that the other version cannot
// represent; the caller preserves them. A step must propagate source positions as provenance.hpp
// specifies.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  // Transforms `type_node` as `apply` transforms an object, and configures the step from it. Must
  // be called once for each direction before `apply`. `target` is the type tree of the destination
  // version.
  Result<> bind(TypeNode& type_node, const TypeNode& target, Direction direction);

  // Returns true only if applying the conversion step in `direction` and then in reverse restores
  // `object`.
  bool is_lossless(const Value& object, Direction direction) const;
  // Appends the errors of CEL expressions to `failures`, which may be null.
  void apply(Value& object, Direction direction, std::vector<std::string>* failures) const;

  // Returns the fields that the conversion step may change.
  virtual std::vector<const FieldRef*> get_fields() const = 0;
  virtual FieldMove get_field_move(Direction direction) const = 0;

 protected:
  // Parses a path, which may end in [*]. Returns an error for apiVersion, kind and metadata.
  static Result<FieldRef> read_path(const Arguments& arguments, const Value& text);
  // `list_keys` identify the items of the innermost list.
  void set_scope(const FieldRef& field, std::vector<std::string> list_keys);

  virtual Result<> transform_type(TypeNode& type_node, const TypeNode& target,
                                  Direction direction) = 0;
  // These two functions are called for each value that matches the scope.
  virtual bool is_lossless_in_container(const Value& container, Direction direction) const = 0;
  virtual void apply_in_container(Value& container, Direction direction,
                                  std::vector<std::string>* failures) const = 0;

 private:
  FieldRef field_;
  std::vector<std::string> list_keys_;
};

using Steps = std::vector<std::unique_ptr<Step>>;

// Returns nullptr if the field at `keys` is absent.
const Value* find_nested_field(const Value& container, std::span<const std::string> keys);
Value* find_nested_field(Value& container, std::span<const std::string> keys);

// One reader for each kind of conversion step. Each appends to `steps`. step_reader.cpp maps each
// kind name to its reader.
Result<> read_add_step(const Arguments& arguments, Steps& steps);
Result<> read_cel_step(const Arguments& arguments, Steps& steps);
Result<> read_change_type_step(const Arguments& arguments, Steps& steps);
Result<> read_from_list_step(const Arguments& arguments, Steps& steps);
Result<> read_list_to_map_step(const Arguments& arguments, Steps& steps);
Result<> read_map_to_list_step(const Arguments& arguments, Steps& steps);
Result<> read_reference_step(const Arguments& arguments, Steps& steps);
Result<> read_remove_step(const Arguments& arguments, Steps& steps);
Result<> read_rename_step(const Arguments& arguments, Steps& steps);
Result<> read_rename_values_step(const Arguments& arguments, Steps& steps);
Result<> read_to_list_step(const Arguments& arguments, Steps& steps);

// Constructs a `Kind`, calls its `read_arguments`, and appends the new step to `steps`.
// `orientation` is the direction in which the step performs the operation that its class is named
// for.
template <class Kind, class... Orientation>
Result<> read_step(const Arguments& arguments, Steps& steps, Orientation... orientation) {
  auto step = std::make_unique<Kind>(orientation...);
  TRY(step->read_arguments(arguments));
  steps.push_back(std::move(step));
  return {};
}

// Returns a conversion step that removes the field at `path` in both directions; with `only_null`,
// only if it is null. The step needs no `bind`.
std::unique_ptr<Step> make_prune_step(const Path& path, bool only_null);

}  // namespace crdsmith::conversion
