#include "cel/cost/operand.hpp"

#include "cel/check/fields.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::cel::cost {
namespace {

using schema::Schema;

const Schema* find_element_schema(const Schema& container) {
  if (container.is_int_or_string) return nullptr;
  if (container.type == Schema::Type::List) return container.items.get();
  return has_fields(container) ? nullptr : container.additional_properties.get();
}

// The API server assigns the size 0 to a map key, which is also the size of a boolean.
const Schema& get_map_key_schema() {
  static const Schema kKey{.type = Schema::Type::Boolean};
  return kKey;
}

}  // namespace

std::span<const std::string_view> ValuePath::get_steps() const {
  return empty() ? std::span<const std::string_view>() : std::span(array_->data(), length_);
}

ValuePath ValuePath::append_step(std::string_view step) const {
  ValuePath result = *this;
  if (empty() || length_ == array_->size()) {
    result.array_ =
        std::make_shared<std::vector<std::string_view>>(std::max<std::size_t>(1, 2 * length_));
    std::ranges::copy(get_steps(), result.array_->begin());
  }
  (*result.array_)[result.length_++] = step;
  return result;
}

bool SizeResolver::has_change(k8s::Change change) const {
  return k8s::has_change(sizes_->get_version(), change);
}

const Schema* SizeResolver::find_node(const ValuePath& path) const {
  if (path.empty()) return nullptr;
  const Schema* node = self_;
  for (const std::string_view step : path.get_steps().subspan(1)) {
    if (step == "@items" || step == "@values") {
      node = find_element_schema(*node);
    } else if (step == "@keys") {
      node = has_fields(*node) ? nullptr : &get_map_key_schema();
    } else {
      // `self.namespace` type-checks, but only `self.__namespace__` has a size.
      const std::optional<std::string> key = unescape_field(step);
      node = key && escape_field(*key) == step ? sizes_->find_field(*node, *key) : nullptr;
    }
    if (node == nullptr) break;
  }
  return node;
}

void SizeResolver::resolve_size(Operand& operand) {
  if (operand.size) return;
  if (const Schema* node = find_node(operand.path)) {
    operand.size = read_node_size(*node);
  } else {
    operand.size = get_type_size(operand.node->type).or_else([&] { return operand.fallback_size; });
  }
}

Size SizeResolver::get_size(Operand& operand) {
  resolve_size(operand);
  return operand.size.value_or(Size());
}

Size SizeResolver::get_schema_item_size(const Operand& list) {
  const Schema* node = find_node(list.path);
  const Schema* item = node != nullptr ? find_element_schema(*node) : nullptr;
  return item != nullptr ? read_node_size(*item) : Size();
}

std::optional<Size> SizeResolver::get_type_size(const Type& type) const {
  const bool sizes_types = has_change(k8s::Change::CostOfTypeEquality);
  switch (type.kind) {
    case Kind::Bool:
    case Kind::Int:
    case Kind::Uint:
    case Kind::Double:
    case Kind::Duration:
    case Kind::Timestamp:
      return make_fixed_size(1);
    case Kind::Type:
      return sizes_types ? std::optional(make_fixed_size(1)) : std::nullopt;
    case Kind::Optional:
      if (!has_change(k8s::Change::CostOfComputedValues) || type.parameters.empty() ||
          (sizes_types && type.parameters.front().kind == Kind::Optional))
        return std::nullopt;
      return get_type_size(type.parameters.front());
    default:
      return std::nullopt;
  }
}

Size SizeResolver::read_node_size(const Schema& node) {
  sized_nodes_.push_back(&node);
  return {0, sizes_->get_max_size(node)};
}

}  // namespace crdsmith::cel::cost
