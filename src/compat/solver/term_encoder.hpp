#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compat/solver/model.hpp"

namespace crdsmith::compat {

// One possible value of a field or an expression, and the condition under which it applies.
struct GuardedValue {
  Formula guard = true;
  SymbolicValue* symbol = nullptr;  // If null, the value is `constant`.
  Value constant;
  // The schema on the Side that reads the value.
  const schema::Schema* schema = &schema::Schema::get_untyped_schema();
  bool is_size = false;  // Denotes the size of `symbol`, not its value.
  bool is_none = false;  // Whether the value is an empty optional.

  std::string get_name() const;
  GuardedValue add_guard_condition(const Formula& condition) const;
};

// Mutually exclusive alternatives. If no guard is true, the field is absent or the expression
// fails.
using Term = std::vector<GuardedValue>;

// Encodes the fields of an object after pruning and defaulting by one Side, and predicates on them.
// A predicate on a GuardedValue assumes that its guard is true.
class TermEncoder {
 public:
  using Body = std::function<Formula(const GuardedValue& key, const Term& value)>;

  TermEncoder(Model& model, Side side, std::size_t width)
      : model_(model), side_(side), width_(width) {}

  Model& get_model() const { return model_; }
  // While `is_refuting` is true, the representative items of a list are assumed to be
  // counterexamples to the formulas quantified over the list. That assumption is sound for two
  // formulas per list, so the mode is enabled only for the obligation.
  void set_refutation_mode(bool is_refuting) { is_refuting_ = is_refuting; }
  bool is_refuting() const { return is_refuting_; }

  GuardedValue make_value(SymbolicValue& symbol) const;
  Term get_member(const GuardedValue& map, const std::string& key);
  // Returns the representative elements of `container`, with their keys or indexes.
  std::vector<std::pair<GuardedValue, GuardedValue>> get_elements(const GuardedValue& container);

  static Formula is_defined_term(const Term& term);
  // True if some alternative of `term` applies and satisfies `test`.
  static Formula encode_any_alternative(const Term& term,
                                        const std::function<Formula(const GuardedValue&)>& test);

  Formula has_type(const GuardedValue& value, Value::Type type);
  Formula is_number(const GuardedValue& value);
  // True if the API server accepts `value` for `type: integer`.
  Formula is_integer(const GuardedValue& value);
  // True if CEL can convert `value` to its declared type. The conversion fails for a float in an
  // integer field, a list in a string field, and some strings that are valid for their format.
  Formula is_readable(const GuardedValue& value);
  // Like `is_readable`, for `value` and every nested value.
  Formula is_deeply_readable(const GuardedValue& value);
  Formula has_size_at_most(const GuardedValue& value, std::int64_t limit);
  Formula matches_pattern(const GuardedValue& text, const std::string& pattern);
  Formula has_format(const GuardedValue& text, const std::string& format);
  // True unless `value` is a number that the type and format of `node` cannot represent.
  Formula satisfies_numeric_format(const GuardedValue& value, const schema::Schema& node);
  // `keyword` contains only an enum of scalars, numeric bounds or a multipleOf.
  Formula satisfies_keyword(const GuardedValue& value, const schema::Schema& keyword);
  Formula is_equal(const GuardedValue& left, const GuardedValue& right);
  Formula is_less(const GuardedValue& left, const GuardedValue& right);
  Formula encode_universal_quantifier(const GuardedValue& container, const Body& body);

  // Makes a search vary `value` and its contents down to `depth`, for a predicate with no encoding.
  void mark_varied_value(const GuardedValue& value, int depth);
  // Adds the equality and order axioms for the comparisons of this encoder and `other`. Must be
  // called after all comparisons are encoded.
  void add_order_axioms(const TermEncoder& other);

 private:
  Formula apply_predicate(const GuardedValue& value, const std::string& name,
                          const Model::Predicate& predicate);
  Formula compare_with_constant(const GuardedValue& value, const Value& constant,
                                std::string_view relation);
  Formula compare_symbols(const GuardedValue& left, const GuardedValue& right,
                          std::string_view relation);
  Formula is_parsable_by_cel(const GuardedValue& value);
  Formula equals_container(const GuardedValue& value, const Value& container_value);
  GuardedValue make_nested_constant(const GuardedValue& container, Value constant,
                                    const schema::Schema& schema) const;

  Model& model_;
  Side side_;
  std::size_t width_;
  bool is_refuting_ = false;
  std::vector<const SymbolicValue*> loop_symbols_;
  std::vector<std::pair<GuardedValue, GuardedValue>> compared_pairs_;
};

}  // namespace crdsmith::compat
