#include "compat/solver/rule_encoder.hpp"

#include <fmt/format.h>

#include "cel/check/fields.hpp"

namespace crdsmith::compat {
namespace {

using Form = cel::Expression::Form;
using Type = Value::Type;

constexpr std::size_t kMaxLogicSteps = 20'000;

bool is_string_constant(const cel::Expression& node) {
  return node.form == Form::Constant && node.constant.get_kind() == cel::Kind::String;
}

std::string quote_pattern(std::string_view text) {
  return "\\Q" + replace_all(text, "\\E", R"(\E\\E\Q)") + "\\E";
}

Formula encode_any_pair(
    const Term& left, const Term& right,
    const std::function<Formula(const GuardedValue&, const GuardedValue&)>& test) {
  return TermEncoder::encode_any_alternative(left, [&](const GuardedValue& a) {
    return TermEncoder::encode_any_alternative(right,
                                               [&](const GuardedValue& b) { return test(a, b); });
  });
}

}  // namespace

Formula RuleEncoder::encode_result(const Expression& node, bool expected) {
  const auto& operands = node.operands;
  switch (++steps_ > kMaxLogicSteps ? Form::Map : node.form) {
    case Form::And:
    case Form::Or: {
      std::vector<Formula> parts;
      parts.reserve(operands.size());
      for (const Expression& operand : operands) parts.push_back(encode_result(operand, expected));
      return (node.form == Form::And) == expected ? Formula::make_conjunction(parts)
                                                  : Formula::make_disjunction(parts);
    }
    case Form::Conditional:
      return (encode_result(operands[0], true) & encode_result(operands[1], expected)) |
             (encode_result(operands[0], false) & encode_result(operands[2], expected));
    case Form::Has: {
      const Term parent = encode_value(operands.front());
      // has() converts the value, and fails if the conversion fails.
      const Formula is_present = TermEncoder::encode_any_alternative(
          encode_selection(node, node.name), [&](const GuardedValue& field) {
            return field.is_none ? false : expected ? encoder_.is_readable(field) : true;
          });
      return expected ? is_present : TermEncoder::is_defined_term(parent) & !is_present;
    }
    case Form::Comprehension:
      if (node.macro <= cel::Macro::ExistsOne) return encode_quantifier(node, expected);
      break;
    case Form::Call:
      if (const auto formula = encode_call(node, expected)) return *formula;
      break;
    default:
      break;
  }
  const bool is_opaque = node.form == Form::Call || steps_ > kMaxLogicSteps;
  return TermEncoder::encode_any_alternative(
      is_opaque ? make_derived_term(node) : encode_value(node),
      [&](const GuardedValue& value) { return encoder_.is_equal(value, {.constant = expected}); });
}

std::optional<Formula> RuleEncoder::encode_call(const Expression& node, bool expected) {
  const std::string& name = node.name;
  if (name == "!_") return encode_result(node.operands.front(), !expected);
  if (name == "@in") return encode_membership(node, expected);
  if (name == "hasValue") {
    return TermEncoder::encode_any_alternative(
        encode_value(node.operands.front()),
        [&](const GuardedValue& value) { return value.is_none != expected; });
  }
  for (const char* comparison : {"_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_"}) {
    if (name == comparison) return encode_comparison(node, expected);
  }
  if (const auto value = encode_call_value(node)) {
    return TermEncoder::encode_any_alternative(*value, [&](const GuardedValue& it) {
      return encoder_.is_equal(it, {.constant = expected});
    });
  }
  return encode_string_predicate(node, expected);
}

std::optional<Formula> RuleEncoder::encode_string_predicate(const Expression& node, bool expected) {
  if (node.operands.size() != 2 || !is_string_constant(node.operands.back())) return std::nullopt;
  const std::string_view argument = node.operands.back().constant.get_text();
  const std::string pattern = node.name == "matches"      ? std::string(argument)
                              : node.name == "startsWith" ? "^" + quote_pattern(argument)
                              : node.name == "endsWith"   ? quote_pattern(argument) + "$"
                                                          : quote_pattern(argument);
  if (node.name != "matches" && node.name != "contains" && !node.name.ends_with("With"))
    return std::nullopt;
  return TermEncoder::encode_any_alternative(
      encode_value(node.operands.front()), [&](const GuardedValue& text) {
        return encoder_.has_type(text, Type::String) &
               encoder_.matches_pattern(text, pattern).has_result(expected);
      });
}

Formula RuleEncoder::encode_membership(const Expression& node, bool expected) {
  const Expression& container = node.operands.back();
  const Term element = encode_value(node.operands.front());
  const auto equals_element = [&](const Term& value) {
    return encode_any_pair(element, value, [&](const GuardedValue& a, const GuardedValue& b) {
      return encoder_.is_equal(a, b);
    });
  };
  Formula is_defined = TermEncoder::is_defined_term(element);
  Formula is_member = false;
  if (container.form == Form::List) {
    for (const Expression& item : container.operands) {
      const Term value = encode_value(item);
      is_defined = is_defined & TermEncoder::is_defined_term(value);
      is_member = is_member | equals_element(value);
    }
    return is_defined & is_member.has_result(expected);
  }
  const bool is_map = container.type.kind == cel::Kind::Map;
  if (!is_map && container.type.kind != cel::Kind::List) {
    return TermEncoder::encode_any_alternative(
        make_derived_term(node),
        [&](const GuardedValue& it) { return encoder_.is_equal(it, {.constant = expected}); });
  }
  return is_defined &
         TermEncoder::encode_any_alternative(
             encode_value(container), [&](const GuardedValue& container_value) {
               Formula is_readable = true;
               if (is_map && is_string_constant(node.operands.front())) {
                 const Term entry = encoder_.get_member(
                     container_value, std::string(node.operands.front().constant.get_text()));
                 is_member = TermEncoder::is_defined_term(entry);
                 is_readable = !TermEncoder::encode_any_alternative(
                     entry, [&](const GuardedValue& it) { return !encoder_.is_readable(it); });
               } else {
                 if (is_map || !expected)
                   is_readable = encoder_.is_deeply_readable(container_value);
                 is_member = !encoder_.encode_universal_quantifier(
                     container_value, [&](const GuardedValue& key, const Term& item) {
                       return !equals_element(
                           is_map ? Term{key} : convert_to_cel_type(item, node.operands.front()));
                     });
               }
               return (!encoder_.has_type(container_value, Type::Null)) & is_readable &
                      is_member.has_result(expected);
             });
}

Formula RuleEncoder::encode_comparison(const Expression& node, bool expected) {
  const std::string& name = node.name;
  const bool is_equality = name == "_==_" || name == "_!=_";
  const Expression& first = node.operands.front();
  const Expression& second = node.operands.back();
  if (is_equality && first.form == Form::Call && first.name == "type" &&
      second.form == Form::Constant && first.operands.front().type.kind == cel::Kind::Dyn &&
      (second.constant.get_text() == "int" || second.constant.get_text() == "string")) {
    return TermEncoder::encode_any_alternative(
        encode_value(first.operands.front()), [&](const GuardedValue& value) {
          return encoder_
              .has_type(value, second.constant.get_text() == "int" ? Type::Integer : Type::String)
              .has_result(expected == (name == "_==_"));
        });
  }
  const Term left = encode_value(first);
  return encode_any_pair(
      left, encode_value(second), [&](const GuardedValue& a, const GuardedValue& b) {
        if (is_equality) {
          Formula is_as_expected = encoder_.is_equal(a, b).has_result(expected == (name == "_==_"));
          // Containers of different sizes are unequal regardless of their elements.
          const auto is_empty = [](const GuardedValue& it) {
            return it.symbol == nullptr && it.constant.items().empty() &&
                   it.constant.members().empty();
          };
          if (is_empty(a) || is_empty(b)) return is_as_expected;
          return is_as_expected & encoder_.is_deeply_readable(a) & encoder_.is_deeply_readable(b);
        }
        const auto both_have_type = [&](Type type) {
          return encoder_.has_type(a, type) & encoder_.has_type(b, type);
        };
        const Formula have_order = (encoder_.is_number(a) & encoder_.is_number(b)) |
                                   both_have_type(Type::String) | both_have_type(Type::Boolean);
        const Formula less =
            name == "_<_" || name == "_>=_" ? encoder_.is_less(a, b) : encoder_.is_less(b, a);
        return have_order & less.has_result(expected != name.contains('='));
      });
}

Formula RuleEncoder::encode_loop_body(const Expression& loop, const GuardedValue& key,
                                      const Term& value, bool is_map, bool expected) {
  slots_.resize(loop.slot);
  if (is_map || loop.variables.size() == 2) slots_.push_back({key});
  if (!is_map || loop.variables.size() == 2) slots_.push_back(value);
  Formula result = encode_result(loop.operands[1], expected);
  slots_.resize(loop.slot);
  return result;
}

Formula RuleEncoder::encode_for_each_element(const Expression& loop, bool expected,
                                             bool is_satisfied) {
  const Expression& range = loop.operands.front();
  if (range.form == Form::List) {
    std::vector<Formula> parts;
    for (std::size_t i = 0; i < range.operands.size(); ++i) {
      const Term item = encode_value(range.operands[i]);
      parts.push_back(
          TermEncoder::is_defined_term(item) &
          encode_loop_body(loop, {.constant = i}, item, false, expected).has_result(is_satisfied));
    }
    return Formula::make_conjunction(parts);
  }
  return TermEncoder::encode_any_alternative(
      encode_value(range), [&](const GuardedValue& container_value) {
        return (!encoder_.has_type(container_value, Type::Null)) &
               encoder_.encode_universal_quantifier(
                   container_value, [&](const GuardedValue& key, const Term& value) {
                     return encode_loop_body(loop, key, value, is_map_loop(loop), expected)
                         .has_result(is_satisfied);
                   });
      });
}

Formula RuleEncoder::encode_quantifier(const Expression& node, bool expected) {
  const Expression& range = node.operands.front();
  const auto is_expected = [&](const GuardedValue& value) {
    return encoder_.is_equal(value, {.constant = expected});
  };
  if (range.type.kind == cel::Kind::Dyn)
    return TermEncoder::encode_any_alternative(make_derived_term(node), is_expected);
  if (node.macro == cel::Macro::ExistsOne) {
    return TermEncoder::encode_any_alternative(encode_count(node), [&](const GuardedValue& number) {
      return encoder_.is_equal(number, {.constant = 1}).has_result(expected);
    });
  }
  if ((node.macro == cel::Macro::All) == expected)
    return encode_for_each_element(node, expected, true);
  const Formula has_range = TermEncoder::encode_any_alternative(
      encode_value(range), [&](const GuardedValue& container_value) {
        return !encoder_.has_type(container_value, Type::Null);
      });
  return has_range & !encode_for_each_element(node, expected, false);
}

}  // namespace crdsmith::compat
