#include "compat/solver/keyword_encoder.hpp"

#include <algorithm>

#include "compat/diff/numeric_formats.hpp"
#include "sampling/format_bounds.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;
using Type = Value::Type;

class KeywordEncoder {
 public:
  KeywordEncoder(TermEncoder& encoder, const GuardedValue& value)
      : encoder_(encoder), value_(value) {}

  Formula encode_node(const Schema& node) {
    const Formula is_null = has_type(Type::Null);
    const Formula may_be_null =
        (node.nullable || is_typeless(node)) && node.enum_values.items().empty();
    return is_null.implies(may_be_null) &
           (is_null | Formula::make_conjunction(std::array{
                          is_typeless(node) ? true : encode_type(node), encode_enum(node),
                          encode_number_keywords(node), encode_numeric_format(node),
                          encode_string_keywords(node), encode_list_keywords(node),
                          encode_map_keywords(node), encode_schema_combinators(node)}));
  }

 private:
  Formula has_type(Type type) { return encoder_.has_type(value_, type); }

  Formula encode_type(const Schema& node) {
    if (node.is_int_or_string) return encoder_.is_integer(value_) | has_type(Type::String);
    if (node.type == Schema::Type::Number)
      return node.is_integer ? encoder_.is_integer(value_) : encoder_.is_number(value_);
    if (encoder_.get_model().includes_list_values(node))
      return has_type(Type::String) | has_type(Type::List);
    if (node.type == Schema::Type::Boolean || node.type == Schema::Type::String) {
      return has_type(node.type == Schema::Type::String ? Type::String : Type::Boolean);
    }
    return has_type(node.type == Schema::Type::List ? Type::List : Type::Map);
  }

  Formula encode_enum(const Schema& node) {
    if (node.enum_values.items().empty()) return true;
    Schema scalars;
    std::vector<Formula> alternatives;
    for (const Value& allowed : node.enum_values.items()) {
      if (allowed.is_list() || allowed.is_map()) {
        alternatives.push_back(encoder_.is_equal(value_, {.constant = allowed}));
      } else {
        scalars.enum_values.append(allowed);
      }
    }
    if (scalars.enum_values.is_list())
      alternatives.push_back(encoder_.satisfies_keyword(value_, scalars));
    return Formula::make_disjunction(alternatives);
  }

  Formula encode_number_keywords(const Schema& node) {
    if (!(node.minimum || node.maximum || node.multiple_of) ||
        encoder_.is_number(value_).is_false())
      return true;
    return encoder_.satisfies_keyword(
        value_,
        {.minimum = node.minimum, .maximum = node.maximum, .multiple_of = node.multiple_of});
  }

  Formula encode_numeric_format(const Schema& node) {
    const k8s::KubernetesVersion kubernetes_version = encoder_.get_model().get_kubernetes_version();
    if (!enforces_numeric_format(node, kubernetes_version) || encoder_.is_number(value_).is_false())
      return true;
    if (describe_unrepresentable_limit(node, kubernetes_version))
      return !encoder_.is_number(value_);
    return encoder_.satisfies_numeric_format(value_, node);
  }

  Formula encode_size_limits(const schema::SizeRange& size) {
    return (size.min ? !encoder_.has_size_at_most(value_, *size.min - 1) : true) &
           (size.max ? encoder_.has_size_at_most(value_, *size.max) : true);
  }

  Formula encode_string_keywords(const Schema& node) {
    if (has_type(Type::String).is_false()) return true;
    const Formula matches =
        node.pattern.empty() ? true : encoder_.matches_pattern(value_, node.pattern);
    return has_type(Type::String)
        .implies(encode_size_limits(node.length) & matches &
                 encoder_.has_format(value_, node.format));
  }

  Formula is_key_equal(const GuardedValue& first, const GuardedValue& second,
                       const std::string& key) {
    const Term left = encoder_.get_member(first, key);
    const Term right = encoder_.get_member(second, key);
    return (!(TermEncoder::is_defined_term(left) | TermEncoder::is_defined_term(right))) |
           TermEncoder::encode_any_alternative(left, [&](const GuardedValue& a) {
             return TermEncoder::encode_any_alternative(
                 right, [&](const GuardedValue& b) { return encoder_.is_equal(a, b); });
           });
  }

  // If a list has duplicate items, the two representative items can be those duplicates.
  Formula has_no_duplicates(const Schema& node) {
    if (node.list_type == Schema::ListType::Atomic) return true;
    const auto items = encoder_.get_elements(value_);
    std::vector<Formula> duplicates;
    for (std::size_t i = 0; i < items.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const GuardedValue& first = items[j].second;
        const GuardedValue& second = items[i].second;
        Formula are_equal =
            node.list_type == Schema::ListType::Set ? encoder_.is_equal(first, second) : true;
        for (const std::string& key : node.list_keys)
          are_equal = are_equal & is_key_equal(first, second, key);
        duplicates.push_back(first.guard & second.guard & are_equal);
      }
    }
    return !Formula::make_disjunction(duplicates);
  }

  Formula encode_list_keywords(const Schema& node) {
    if (has_type(Type::List).is_false()) return true;
    const Schema& item = node.get_item_schema();
    const auto choices = item.type == Schema::Type::Boolean && !item.nullable
                             ? 2
                             : std::ssize(item.enum_values.items());
    const Formula is_within_value_count = node.list_type == Schema::ListType::Set && choices > 0
                                              ? encoder_.has_size_at_most(value_, choices)
                                              : true;
    return has_type(Type::List)
        .implies(encode_size_limits(node.item_count) & has_no_duplicates(node) &
                 is_within_value_count);
  }

  Formula encode_map_keywords(const Schema& node) {
    if (has_type(Type::Map).is_false()) return true;
    std::vector<Formula> parts = {encode_size_limits(node.member_count)};
    for (const std::string& key : node.required)
      parts.push_back(TermEncoder::is_defined_term(encoder_.get_member(value_, key)));
    if (node.forbids_additional_properties && value_.symbol != nullptr)
      parts.push_back(encoder_.get_model().has_size_at_most(*value_.symbol, 0));
    return has_type(Type::Map).implies(Formula::make_conjunction(parts));
  }

  // Encodes a subschema of allOf, anyOf, oneOf or not, which also constrains nested values.
  Formula encode_subschema(const Schema& node) {
    std::vector<Formula> parts = {encode_node(node)};
    // In a node without a type, a string format rejects numbers, booleans and maps.
    if (is_typeless(node) &&
        sampling::find_format_bounds(node.format, encoder_.get_model().get_kubernetes_version()) !=
            nullptr)
      parts.push_back(has_type(Type::Null) | has_type(Type::String) | has_type(Type::List));
    const auto is_valid_if_present = [&](const Term& term, const Schema& inner) {
      return !TermEncoder::encode_any_alternative(term, [&](const GuardedValue& value) {
        return !KeywordEncoder(encoder_, value).encode_subschema(inner);
      });
    };
    for (const auto& [key, property] : node.properties)
      parts.push_back(is_valid_if_present(encoder_.get_member(value_, key), property));
    if (node.items) {
      parts.push_back(
          encoder_.encode_universal_quantifier(value_, [&](const GuardedValue&, const Term& item) {
            return is_valid_if_present(item, *node.items);
          }));
    }
    return Formula::make_conjunction(parts);
  }

  Formula encode_schema_combinators(const Schema& node) {
    const auto encode_each = [&](const std::vector<Schema>& nodes) {
      std::vector<Formula> formulas;
      formulas.reserve(nodes.size());
      for (const Schema& part : nodes) formulas.push_back(encode_subschema(part));
      return formulas;
    };
    std::vector<Formula> parts = encode_each(node.all_of);
    if (!node.any_of.empty()) parts.push_back(Formula::make_disjunction(encode_each(node.any_of)));
    if (const std::vector<Formula> choices = encode_each(node.one_of); !choices.empty()) {
      parts.push_back(Formula::make_disjunction(choices) &
                      Formula::make_cardinality_constraint(1, choices));
    }
    if (node.not_schema) parts.push_back(!encode_subschema(*node.not_schema));
    return Formula::make_conjunction(parts);
  }

  TermEncoder& encoder_;
  const GuardedValue& value_;
};

}  // namespace

Formula encode_keywords(TermEncoder& encoder, const GuardedValue& value, const Schema& node) {
  return KeywordEncoder(encoder, value).encode_node(node);
}

}  // namespace crdsmith::compat
