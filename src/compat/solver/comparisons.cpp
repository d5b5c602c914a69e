#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cel/eval/datum.hpp"
#include "cel/program.hpp"
#include "compat/solver/term_encoder.hpp"
#include "encoding/json/json.hpp"

// The members of TermEncoder that compare two values.
namespace crdsmith::compat {
namespace {

using Type = Value::Type;

bool is_container(const Value& value) { return value.is_list() || value.is_map(); }

bool evaluate_relation(const Value& left, std::string_view relation, const Value& right) {
  if (relation == "==") return left == right;
  const auto to_datum = [](const Value& value) {
    return cel::Datum::wrap_value(value, schema::Schema::get_untyped_schema());
  };
  const auto order = cel::compare_values(to_datum(left), to_datum(right));
  return order && (relation == "<" ? std::is_lt(*order) : std::is_gt(*order));
}

// Returns a signature of the schema properties that affect equality. A new field is absent or has
// its default, so it matters only in a comparison with a constant, for which `old_node` is null.
std::string get_equality_signature(const schema::Schema& node, const schema::Schema* old_node) {
  const auto type =
      cel::get_schema_type(node).transform([](const cel::Type& it) { return it.kind; });
  const bool is_parsed =
      type == cel::Kind::Duration || type == cel::Kind::Timestamp || type == cel::Kind::Bytes;
  std::string text = is_parsed ? node.format : "";
  if (node.list_type != schema::Schema::ListType::Atomic)
    text += "unordered " + join_strings(node.list_keys);
  if (old_node != nullptr && node.nullable && !old_node->nullable) text += "keeps null";
  if (old_node == nullptr && !node.default_value.is_null()) text += to_json(node.default_value);
  const auto add = [&](std::string_view key, const schema::Schema* inner) {
    const schema::Schema* old_inner = old_node == nullptr ? nullptr
                                      : key == "[]"       ? &old_node->get_item_schema()
                                                          : old_node->find_member(key);
    if (inner == nullptr || (old_node != nullptr && old_inner == nullptr)) return;
    if (const std::string part = get_equality_signature(*inner, old_inner); !part.empty())
      text += fmt::format("{}({})", key, part);
  };
  for (const auto& [key, property] : node.properties) add(key, &property);
  add("[]", node.items.get());
  add("{}", node.additional_properties.get());
  return text;
}

}  // namespace

Formula TermEncoder::is_equal(const GuardedValue& left, const GuardedValue& right) {
  if (left.is_none || right.is_none) return left.is_none == right.is_none;
  if (right.symbol == nullptr) return compare_with_constant(left, right.constant, "==");
  if (left.symbol == nullptr) return compare_with_constant(right, left.constant, "==");
  if (left.get_name() == right.get_name()) return true;
  return left.get_name() < right.get_name() ? compare_symbols(left, right, "==")
                                            : compare_symbols(right, left, "==");
}

Formula TermEncoder::is_less(const GuardedValue& left, const GuardedValue& right) {
  if (right.symbol == nullptr) return compare_with_constant(left, right.constant, "<");
  if (left.symbol == nullptr) return compare_with_constant(right, left.constant, ">");
  if (left.get_name() == right.get_name()) return false;
  if (left.get_name() < right.get_name()) return compare_symbols(left, right, "<");
  return !(compare_symbols(right, left, "<") | compare_symbols(right, left, "=="));
}

Formula TermEncoder::compare_with_constant(const GuardedValue& value, const Value& constant,
                                           std::string_view relation) {
  if (value.symbol == nullptr) return evaluate_relation(value.constant, relation, constant);
  if (value.is_size) {
    if (!constant.is_number()) return false;
    const double limit = std::clamp<double>(constant.real(), -1, sampling::kMaxSize + 1);
    const Formula below = has_size_at_most(value, std::llround(std::ceil(limit)) - 1);
    const Formula above = !has_size_at_most(value, std::llround(std::floor(limit)));
    return relation == "<" ? below : relation == ">" ? above : !(below | above);
  }
  if (is_container(constant)) return relation == "==" ? equals_container(value, constant) : false;
  if (constant.is_null()) return has_type(value, Type::Null);
  value.symbol->value->boundaries.constants.push_back(constant);
  const std::string name = std::string(relation) + to_json(constant);
  // String samples do not cover lexicographic order.
  if (constant.is_string() && relation != "==") {
    if (model_.is_proof()) {
      const Formula below = model_.get_flag(value.get_name() + "<" + to_json(constant));
      return (!compare_with_constant(value, constant, "==")) & below.has_result(relation == "<");
    }
    mark_varied_value(value, 0);
  }
  return apply_predicate(value, name, [constant, relation](const Sample& sample) {
    return evaluate_relation(sample.value, relation, constant);
  });
}

Formula TermEncoder::equals_container(const GuardedValue& value, const Value& container) {
  const Formula has_same_type = has_type(value, container.type());
  const auto size = std::ssize(container.items()) + std::ssize(container.members());
  if (size == 0) return has_same_type & has_size_at_most(value, 0);
  const Formula chosen = model_.get_flag(value.get_name() + "==" + to_json(container) +
                                         get_equality_signature(*value.schema, nullptr));
  value.symbol->overrides.emplace_back(chosen.get_atom().first, container);
  return has_same_type & chosen & has_size_at_most(value, size) &
         !has_size_at_most(value, size - 1);
}

Formula TermEncoder::compare_symbols(const GuardedValue& left, const GuardedValue& right,
                                     std::string_view relation) {
  const auto is_same = [&](const auto& pair) {
    return pair.first.get_name() == left.get_name() && pair.second.get_name() == right.get_name();
  };
  if (std::ranges::none_of(compared_pairs_, is_same)) compared_pairs_.emplace_back(left, right);
  const bool is_scalar = (has_type(left, Type::List) | has_type(left, Type::Map)).is_false();
  if (model_.is_proof() || !is_scalar) {
    mark_varied_value(left, 2);
    mark_varied_value(right, 2);
    const std::string signature =
        is_scalar ? "" : get_equality_signature(*left.schema, left.symbol->old_schema);
    const Formula equal = model_.get_flag(left.get_name() + "==" + right.get_name() + signature);
    return relation == "==" ? equal
                            : (!equal) & model_.get_flag(left.get_name() + "<" + right.get_name());
  }
  return model_.make_relation_atom(*left.symbol->value, *right.symbol->value,
                                   fmt::format("{} {} {}", left.is_size, relation, right.is_size),
                                   [relation, sizes = std::pair(left.is_size, right.is_size)](
                                       const Sample& first, const Sample& second) {
                                     return evaluate_relation(
                                         sizes.first ? first.size : first.value, relation,
                                         sizes.second ? second.size : second.value);
                                   });
}

void TermEncoder::add_order_axioms(const TermEncoder& other) {
  constexpr std::size_t kMaxPairs = 40;
  constexpr std::size_t kMaxConstants = 24;
  // Equal objects have equal fields, unless a format makes different strings equal.
  for (std::size_t i = 0; i < std::min(compared_pairs_.size(), kMaxPairs); ++i) {
    const auto [left, right] = compared_pairs_[i];
    for (const auto& [key, field] : left.symbol->fields) {
      if (!right.symbol->fields.contains(key) || left.is_size || !field->old_schema->format.empty())
        continue;
      const GuardedValue a = make_value(*field);
      const GuardedValue b = make_value(*right.symbol->fields.at(key));
      model_.add_constraint((a.guard & b.guard & is_equal(left, right)).implies(is_equal(a, b)));
    }
  }
  auto pairs = other.compared_pairs_;
  pairs.append_range(compared_pairs_);
  if (pairs.size() > kMaxPairs) pairs.resize(kMaxPairs);
  for (const auto& [left, right] : pairs) {
    const Formula both = model_.is_present(*left.symbol) & model_.is_present(*right.symbol);
    std::vector<Value> constants;
    for (const GuardedValue* side : {&left, &right}) {
      const BoundaryValues& boundaries = side->symbol->value->boundaries;
      for (const Value& constant : side->is_size
                                       ? std::vector<Value>(std::from_range, boundaries.sizes)
                                       : boundaries.constants) {
        if (!std::ranges::contains(constants, constant) && !is_container(constant) &&
            constants.size() < kMaxConstants)
          constants.push_back(constant);
      }
    }
    for (const Value& constant : constants) {
      const GuardedValue constant_value{.constant = constant};
      for (const auto& [a, b] : {std::pair(&left, &right), {&right, &left}}) {
        model_.add_constraint((both & is_equal(*a, constant_value))
                                  .implies(is_equal(*a, *b).implies(is_equal(*b, constant_value)) &
                                           is_equal(*b, constant_value).implies(is_equal(*a, *b))));
        if (!constant.is_number()) continue;
        const Formula numbers = both & is_number(*a) & is_number(*b);
        model_.add_constraint((numbers & is_less(*a, constant_value) & !is_less(*b, constant_value))
                                  .implies(is_less(*a, *b)));
        model_.add_constraint((numbers & is_less(constant_value, *b) & !is_less(constant_value, *a))
                                  .implies(is_less(*a, *b)));
      }
    }
  }
  if (!model_.is_proof()) return;
  std::map<std::string, GuardedValue> values;
  for (const auto& [left, right] : pairs)
    values.insert({{left.get_name(), left}, {right.get_name(), right}});
  const auto are_related = [&](const std::string& a, const std::string& b) {
    return std::ranges::any_of(pairs, [&](auto& pair) {
      return std::minmax(a, b) == std::pair(pair.first.get_name(), pair.second.get_name());
    });
  };
  for (const auto& [first, second] : pairs) {
    for (const auto& [name, middle] : values) {
      if (!are_related(first.get_name(), name) || !are_related(name, second.get_name())) continue;
      for (const auto& [a, b] : {std::pair(&first, &second), {&second, &first}}) {
        const Formula is_nondecreasing = !(is_less(middle, *a) | is_less(*b, middle));
        model_.add_constraint(is_nondecreasing.implies(
            (!is_less(*b, *a)) &
            (is_less(*a, middle) | is_less(middle, *b)).implies(is_less(*a, *b))));
      }
    }
  }
}

}  // namespace crdsmith::compat
