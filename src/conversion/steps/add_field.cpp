#include <utility>

#include "conversion/steps/literals.hpp"

#include "conversion/steps/step.hpp"

namespace crdsmith::conversion {
namespace {

Keys get_parent_keys(const FieldRef& field) {
  return Keys(field.keys).first(field.keys.size() - 1);
}

// Adds or removes a field that only one version has, with an optional initial value.
class AddFieldStep : public Step, public LiteralWriter {
 public:
  explicit AddFieldStep(Direction add_direction) : add_direction_(add_direction) {}

  Result<> read_arguments(const Arguments& arguments) {
    TRY(arguments.check_keys({"path", "value", "key"}));
    field_ = TRY(arguments.read_field("path"));
    TRY(read_path(arguments, arguments["path"]));
    set_scope(field_, TRY(arguments.read_strings("key")));
    value_ = arguments["value"];
    return {};
  }

  std::vector<const FieldRef*> get_fields() const override { return {&field_}; }

  FieldMove get_field_move(Direction direction) const override {
    if (direction == add_direction_) return {.to = value_.is_null() ? Path() : field_.path};
    return {.from = only_sets_default_ ? Path() : field_.path};
  }

  std::vector<Literal> get_literals(Direction direction) const override {
    if (direction != add_direction_ || value_.is_null()) return {};
    return {{field_, value_}};
  }

 private:
  Result<> transform_type(TypeNode& type_node, const TypeNode& target,
                          Direction direction) override {
    if (direction == add_direction_) {
      // A field that exists in both versions may have become required.
      const bool is_present = type_node.find_descendant(field_.path.get_steps()) != nullptr;
      if (!is_bound_) only_sets_default_ = is_present && !value_.is_null();
      is_bound_ = true;
      if (is_present && !only_sets_default_) {
        return field_.make_error(field_.to_string() + " is in both versions",
                                 "remove this step, or move the other field in an earlier step");
      }
      return {};
    }
    if (const TypeNode* field_type = type_node.find_descendant(field_.path.get_steps())) {
      if (const auto problem = find_literal_type_mismatch(value_, *field_type))
        return field_.make_error(*problem, "correct value; quotes make a string");
    }
    // If this direction is bound first, `target` indicates whether both versions have the field.
    if (!std::exchange(is_bound_, true))
      only_sets_default_ =
          !value_.is_null() && target.find_descendant(field_.path.get_steps()) != nullptr;
    if (only_sets_default_) return {};
    TRY(type_node.remove_field(field_));
    return {};
  }

  bool is_lossless_in_container(const Value& container, Direction direction) const override {
    const Value* parent = find_nested_field(container, get_parent_keys(field_));
    if (parent == nullptr || !parent->is_map()) return true;
    const Value* value = parent->find(field_.keys.back());
    if (only_sets_default_) return value != nullptr;
    if (direction == add_direction_ || value_.is_null()) return value == nullptr;
    return value != nullptr && *value == value_;
  }

  void apply_in_container(Value& container, Direction direction,
                          std::vector<std::string>*) const override {
    Value* parent = find_nested_field(container, get_parent_keys(field_));
    if (parent == nullptr || !parent->is_map()) return;
    const std::string& key = field_.keys.back();
    if (direction != add_direction_) {
      if (!only_sets_default_) parent->erase(key);
    } else if (!value_.is_null() && parent->find(key) == nullptr) {
      parent->ensure(key) = value_;
    }
  }

  Direction add_direction_;
  FieldRef field_;
  Value value_;
  bool only_sets_default_ = false;
  bool is_bound_ = false;
};

class PruneEmptyStep : public Step {
 public:
  PruneEmptyStep(const Path& path, bool only_null)
      : field_(FieldRef::from_path(path, {})), only_null_(only_null) {
    set_scope(field_, {});
  }

  std::vector<const FieldRef*> get_fields() const override { return {&field_}; }
  FieldMove get_field_move(Direction) const override { return {}; }

 private:
  Result<> transform_type(TypeNode&, const TypeNode&, Direction) override { return {}; }

  bool is_lossless_in_container(const Value& container, Direction) const override {
    const Value* value = find_nested_field(container, field_.keys);
    return value == nullptr || (only_null_ && !value->is_null());
  }

  void apply_in_container(Value& container, Direction direction,
                          std::vector<std::string>*) const override {
    if (!is_lossless_in_container(container, direction))
      find_nested_field(container, get_parent_keys(field_))->erase(field_.keys.back());
  }

  FieldRef field_;
  bool only_null_;
};

}  // namespace

Result<> read_add_step(const Arguments& arguments, Steps& steps) {
  return read_step<AddFieldStep>(arguments, steps, Direction::Forward);
}

Result<> read_remove_step(const Arguments& arguments, Steps& steps) {
  return read_step<AddFieldStep>(arguments, steps, Direction::Backward);
}

std::unique_ptr<Step> make_prune_step(const Path& path, bool only_null) {
  return std::make_unique<PruneEmptyStep>(path, only_null);
}

}  // namespace crdsmith::conversion
