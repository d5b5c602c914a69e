#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "cel/syntax/expression.hpp"
#include "compat/solver/term_encoder.hpp"

namespace crdsmith::compat {

// Encodes a CEL validation rule as a formula. An unsupported expression becomes a derived symbol,
// named by its canonical text, so that CEL validation rules with the same expression share that
// symbol.
class RuleEncoder {
 public:
  using Expression = cel::Expression;

  // For a create request, the only alternative of `old_self` is an empty CEL optional (`is_none`).
  RuleEncoder(TermEncoder& encoder, Term self, Term old_self)
      : encoder_(encoder), slots_{std::move(self), std::move(old_self)} {}

  // Returns the condition under which `node` evaluates to `expected`. An evaluation error is
  // neither true nor false.
  Formula encode_result(const Expression& node, bool expected);

 private:
  // Defined in rule_encoder.cpp.
  std::optional<Formula> encode_call(const Expression& node, bool expected);
  std::optional<Formula> encode_string_predicate(const Expression& node, bool expected);
  Formula encode_membership(const Expression& node, bool expected);
  Formula encode_comparison(const Expression& node, bool expected);
  Formula encode_quantifier(const Expression& node, bool expected);
  // True if the range exists and the predicate of `loop` evaluates to `expected` for every element,
  // or for none if `is_satisfied` is false.
  Formula encode_for_each_element(const Expression& loop, bool expected, bool is_satisfied);
  Formula encode_loop_body(const Expression& loop, const GuardedValue& key, const Term& value,
                           bool is_map, bool expected);

  // Defined in rule_terms.cpp.
  Term encode_value(const Expression& node);
  std::optional<Term> encode_call_value(const Expression& node);
  Term encode_selection(const Expression& node, const std::string& key);
  Term convert_to_cel_type(Term term, const Expression& node);
  std::optional<Term> find_entry_for_loop_key(const Expression& node);
  Term encode_index(const Expression& node);
  Term make_derived_term(const Expression& node);
  Term make_derived_term(const std::string& name, const cel::Type& type,
                         const Formula& precondition);
  std::string format_canonical_expression(const Expression& node);
  void mark_operands_varied(const Expression& node);
  static const schema::Schema& get_schema_for_type(const cel::Type& type);

  // Defined in rule_counts.cpp.
  Term encode_arithmetic(const Expression& node);
  std::string get_predicate_name(const Expression& loop, const Term& range);
  Term encode_count(const Expression& loop);

  TermEncoder& encoder_;
  std::vector<Term> slots_;
  std::size_t steps_ = 0;
};

// Returns whether `loop` iterates over the keys of a map.
inline bool is_map_loop(const cel::Expression& loop) {
  return loop.operands.front().type.kind == cel::Kind::Map;
}

}  // namespace crdsmith::compat
