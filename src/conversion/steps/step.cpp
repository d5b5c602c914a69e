#include "conversion/steps/step.hpp"

#include <algorithm>
#include <utility>

#include "schema/resource.hpp"

namespace crdsmith::conversion {
namespace {

// Returns whether `predicate` is true for each value that `steps` matches.
template <class Data, class Predicate>
bool is_true_for_all_matches(Data& value, std::span<const Path::Step> steps,
                             const Predicate& predicate) {
  if (steps.empty()) return predicate(value);
  const auto visit_child = [&](Data& inner) {
    return is_true_for_all_matches(inner, steps.subspan(1), predicate);
  };
  if (const auto* key = std::get_if<std::string>(&steps.front())) {
    Data* inner = value.find(*key);
    return inner == nullptr || visit_child(*inner);
  }
  return std::ranges::all_of(value.items(), visit_child) &&
         std::ranges::all_of(value.members(), [&](const Member& member) {
           return visit_child(const_cast<Data&>(member.value));
         });
}

}  // namespace

Result<FieldRef> Step::read_path(const Arguments& arguments, const Value& text) {
  FieldRef field = TRY(arguments.parse_path(text));
  const auto& root = std::get<std::string>(field.path.get_steps().front());
  if (schema::is_resource_field(root))
    return field.make_error("a conversion cannot change " + root,
                            "name a field of the spec or status");
  return field;
}

void Step::set_scope(const FieldRef& field, std::vector<std::string> list_keys) {
  field_ = field;
  list_keys_ = std::move(list_keys);
}

Result<> Step::bind(TypeNode& type_node, const TypeNode& target, Direction direction) {
  if (!list_keys_.empty()) {
    if (field_.scope.empty())
      return field_.make_error("key names a field of list items, but the path has no [*]");
    TypeNode& list = *TRY(type_node.resolve_path(field_, field_.scope.get_steps().size() - 1));
    for (const std::string& key : list_keys_) {
      const FieldRef key_field{.path = field_.scope.append_keys({&key, 1}),
                               .location = field_.location};
      TRY(type_node.resolve_path(key_field, key_field.path.get_steps().size()));
    }
    list.list_keys = list_keys_;
  }
  return transform_type(type_node, target, direction);
}

bool Step::is_lossless(const Value& object, Direction direction) const {
  return is_true_for_all_matches(object, field_.scope.get_steps(), [&](const Value& container) {
    return is_lossless_in_container(container, direction);
  });
}

void Step::apply(Value& object, Direction direction, std::vector<std::string>* failures) const {
  is_true_for_all_matches(object, field_.scope.get_steps(), [&](Value& container) {
    apply_in_container(container, direction, failures);
    return true;
  });
}

const Value* find_nested_field(const Value& container, std::span<const std::string> keys) {
  const Value* value = &container;
  for (const std::string& key : keys) {
    value = value->find(key);
    if (value == nullptr) break;
  }
  return value;
}

Value* find_nested_field(Value& container, std::span<const std::string> keys) {
  return const_cast<Value*>(find_nested_field(std::as_const(container), keys));
}

}  // namespace crdsmith::conversion
