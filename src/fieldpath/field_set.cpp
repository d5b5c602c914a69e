#include "fieldpath/field_set.hpp"

#include <algorithm>
#include <utility>

#include "encoding/json/json.hpp"
#include "fieldpath/path_element.hpp"

namespace crdsmith::fieldpath {
namespace {

using schema::Schema;

const Schema* find_child_schema(const Schema& parent, const Path::Step& step) {
  const auto* key = std::get_if<std::string>(&step);
  return key != nullptr ? parent.find_member(*key) : &parent.get_item_schema();
}

}  // namespace

Result<FieldSet> FieldSet::parse(const Value& fields_v1) {
  if (!fields_v1.is_map() && !fields_v1.is_null()) {
    return make_bad_input_error("fieldsV1 contains a value that is not a map: " +
                                to_json(fields_v1));
  }
  FieldSet set;
  for (const auto& [key, value] : fields_v1.members()) {
    if (key == ".") {
      set.is_member_ = true;
      continue;
    }
    const auto element = canonicalize_element(key);
    if (!element) return make_bad_input_error("fieldsV1 contains a malformed key: " + to_json(key));
    FieldSet child = TRY(parse_child(value));
    const auto [slot, added] = set.children_.try_emplace(*element);
    if (added) {
      slot->second = std::move(child);
    } else {
      slot->second.union_with_set(child);
    }
  }
  return set;
}

Result<FieldSet> FieldSet::parse_child(const Value& node) {
  FieldSet set = TRY(parse(node));
  set.is_member_ = set.is_member_ || set.children_.empty();
  return set;
}

FieldSet FieldSet::from_value(const Value& value, const Schema& schema) {
  FieldSet set;
  if (is_atomic(value, schema)) return set;
  const auto add_member = [&](const std::string& element, FieldSet child) {
    child.is_member_ = true;
    set.children_[element] = std::move(child);
  };
  for (const auto& [key, member] : value.members()) {
    if (const Schema* nested = schema.find_member(key))
      add_member("f:" + key, from_value(member, *nested));
  }
  for (const Value& item : value.items()) {
    add_member(format_item_element(item, schema), from_value(item, schema.get_item_schema()));
  }
  return set;
}

Value FieldSet::to_fields_v1() const {
  Value map = Value::map();
  if (is_member_ && !children_.empty()) map.ensure(".") = Value::map();
  for (const auto& [element, child] : children_) map.ensure(element) = child.to_fields_v1();
  return map;
}

const FieldSet& FieldSet::get_field(std::string_view name) const {
  return get_child(std::string("f:").append(name));
}

const FieldSet& FieldSet::get_child(std::string_view element) const {
  static const FieldSet kEmpty;
  const auto found = children_.find(element);
  return found != children_.end() ? found->second : kEmpty;
}

void FieldSet::set_field(std::string_view name, FieldSet fields) {
  const std::string element = "f:" + std::string(name);
  children_.erase(element);
  if (!fields.empty()) children_.emplace(element, std::move(fields));
}

void FieldSet::insert(std::span<const std::string> path) {
  FieldSet* node = this;
  for (const std::string& element : path) node = &node->children_[element];
  node->is_member_ = true;
}

bool FieldSet::contains(std::span<const std::string> path) const {
  return get_subset(path).is_member_;
}

const FieldSet& FieldSet::get_subset(std::span<const std::string> path) const {
  return path.empty() ? *this : get_child(path.front()).get_subset(path.subspan(1));
}

FieldSet FieldSet::extract_subset(std::span<const std::string> path) {
  if (path.empty()) return std::exchange(*this, {});
  const auto child = children_.find(path.front());
  if (child == children_.end()) return {};
  FieldSet subset = child->second.extract_subset(path.subspan(1));
  if (child->second.empty()) children_.erase(child);
  return subset;
}

void FieldSet::insert_subset(std::span<const std::string> path, const FieldSet& subset) {
  if (subset.empty()) return;
  FieldSet* node = this;
  for (const std::string& element : path) node = &node->children_[element];
  node->union_with_set(subset);
}

void FieldSet::union_with_set(const FieldSet& other) {
  is_member_ = is_member_ || other.is_member_;
  for (const auto& [element, child] : other.children_) children_[element].union_with_set(child);
}

void FieldSet::intersect_with_set(const FieldSet& other) {
  is_member_ = is_member_ && other.is_member_;
  for (auto& [element, subset] : children_) subset.intersect_with_set(other.get_child(element));
  std::erase_if(children_, [](const auto& entry) { return entry.second.empty(); });
}

void FieldSet::subtract(const FieldSet& other) {
  is_member_ = is_member_ && !other.is_member_;
  for (const auto& [element, other_child] : other.children_) {
    const auto own_child = children_.find(element);
    if (own_child == children_.end()) continue;
    own_child->second.subtract(other_child);
    if (own_child->second.empty()) children_.erase(own_child);
  }
}

bool FieldSet::intersects(const FieldSet& other) const {
  return (is_member_ && other.is_member_) ||
         std::ranges::any_of(children_, [&](const auto& own_child) {
           const auto other_child = other.children_.find(own_child.first);
           return other_child != other.children_.end() &&
                  own_child.second.intersects(other_child->second);
         });
}

void FieldSet::reconcile_with_schema(const Value& value, const Schema& from, const Schema& to) {
  if (is_member_ && children_.empty() && is_atomic(value, from)) {
    union_with_set(from_value(value, to));
    return;
  }
  ElementFinder finder(&value);
  std::vector<std::pair<std::string, std::string>> new_keys;
  for (auto& [element, child] : children_) {
    const auto [step, nested] = finder.find(element);
    const Schema* nested_from = find_child_schema(from, step);
    const Schema* nested_to = find_child_schema(to, step);
    if (nested == nullptr || nested_from == nullptr || nested_to == nullptr) continue;
    child.reconcile_with_schema(*nested, *nested_from, *nested_to);
    if (value.is_list() && to.list_type != Schema::ListType::Atomic &&
        to.list_keys != from.list_keys) {
      new_keys.emplace_back(element, format_item_element(*nested, to));
    }
  }
  for (const auto& [old_key, new_key] : new_keys) {
    const FieldSet item = std::move(children_.extract(old_key).mapped());
    children_[new_key].union_with_set(item);
  }
}

void FieldSet::for_each_member(const Value& first, const Value& second,
                               const PairVisitor& visit) const {
  Path path;
  for_each_member(&first, &second, path, visit);
}

void FieldSet::for_each_member(const Value* first, const Value* second, Path& path,
                               const PairVisitor& visit) const {
  if (is_member_) visit(path, first, second);
  ElementFinder first_finder(first);
  ElementFinder second_finder(second);
  for (const auto& [element, child] : children_) {
    const auto found = first_finder.find(element);
    const auto step = path.enter_step(found.step);
    child.for_each_member(found.value, second_finder.find(element).value, path, visit);
  }
}

}  // namespace crdsmith::fieldpath
