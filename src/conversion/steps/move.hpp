#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "conversion/steps/step.hpp"

namespace crdsmith::conversion {

// A conversion step that moves a value from one path to another, or to the same path. Subclasses
// also convert the value; the base class is the `rename` step. A null is moved without conversion.
class MoveStep : public Step {
 public:
  explicit MoveStep(Direction orientation = Direction::Forward) : orientation_(orientation) {}

  // Reads `from` and `to`, or one `path` for both. `extra_keys` are also allowed as arguments.
  Result<> read_arguments(const Arguments& arguments, std::vector<std::string> extra_keys = {});
  Result<> set_paths(FieldRef from, FieldRef to, std::vector<std::string> list_keys = {});

  std::vector<const FieldRef*> get_fields() const override {
    return {&endpoints_[0].field, &endpoints_[1].field};
  }
  FieldMove get_field_move(Direction direction) const override {
    return {get_source(direction).field.path, get_source(reverse_direction(direction)).field.path};
  }

 protected:
  // Returns the type of the result of `convert_value` for the input `type_node`, which is at
  // `field`.
  virtual Result<TypeNode> convert_type(TypeNode type_node, const FieldRef& /*field*/, Direction) {
    return type_node;
  }
  // Converts the value in place. Returns false if the other version cannot represent it.
  virtual bool convert_value(Value& /*value*/, Direction,
                             std::vector<std::string>* /*failures*/) const {
    return true;
  }
  virtual bool is_reversible(const Value& /*value*/, Direction) const { return true; }

  // Implements `is_reversible` for any `convert_value`, by converting a copy of `value` both ways.
  bool test_round_trip(const Value& value, Direction direction) const;

  bool is_key_for_scope_ = true;

 private:
  struct Endpoint {
    FieldRef field;
    // The number of ancestors that remain even if the move empties them.
    std::size_t retained_parent_count = 0;
  };

  const Endpoint& get_source(Direction direction) const {
    return endpoints_[std::to_underlying(direction)];
  }
  Direction get_effective_direction(Direction direction) const {
    return orientation_ == Direction::Forward ? direction : reverse_direction(direction);
  }

  Result<> transform_type(TypeNode& type_node, const TypeNode& target, Direction direction) final;
  bool is_lossless_in_container(const Value& container, Direction direction) const final;
  void apply_in_container(Value& container, Direction direction,
                          std::vector<std::string>* failures) const final;

  bool is_lossless_move(const Value& container, bool has_value, Direction direction) const;
  bool convert_elements(Value& value, std::size_t depth, Direction direction,
                        std::vector<std::string>* failures) const;
  bool are_elements_reversible(const Value& value, std::size_t depth, Direction direction) const;

  Direction orientation_;
  std::array<Endpoint, 2> endpoints_;
  std::size_t common_key_count_ = 0;
  std::size_t wildcard_depth_ = 0;  // The number of trailing [*] in both paths.
};

// Returns the error for a `field` whose type is not `expected`, such as "a list".
std::unexpected<Error> make_type_mismatch_error(const FieldRef& field, const TypeNode& type_node,
                                                std::string_view expected);

}  // namespace crdsmith::conversion
