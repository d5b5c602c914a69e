#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sampling/samples.hpp"

namespace crdsmith::compat {

using sampling::BoundaryValues;
using sampling::Sample;
using sampling::Samples;

struct Atom;

// A solver variable with a small finite domain.
struct Variable {
  std::size_t index = 0;                   // Variables are assigned in this order.
  const schema::Schema* schema = nullptr;  // Null for a Boolean variable.
  const Variable* condition = nullptr;     // The variable is assigned only if `condition` is true.
  BoundaryValues boundaries;
  std::vector<const Atom*> atoms;
  // Whether an expression has a predicate on the variable that `boundaries` omits.
  bool is_varied = false;

  std::optional<Samples> samples;  // Generated on first use.
  const Sample* assigned_sample = nullptr;
};

// A predicate on one or two variables.
struct Atom {
  const Variable* first = nullptr;
  const Variable* second = nullptr;
  std::function<bool(const Sample& first, const Sample& second)> predicate;
  std::size_t index = 0;
  mutable std::vector<bool> results;  // The cached result for each sample, if `second` is null.
};

// A propositional formula, which is simplified on construction.
class Formula {
 public:
  enum class Op : std::uint8_t { False, True, Atom, Not, All, Any, AtMost };

  Formula(bool result_value);
  explicit Formula(const Atom& atom);

  static Formula make_conjunction(std::span<const Formula> parts) {
    return combine_operands(Op::All, parts);
  }
  static Formula make_disjunction(std::span<const Formula> parts) {
    return combine_operands(Op::Any, parts);
  }
  static Formula make_cardinality_constraint(std::int64_t limit, std::span<const Formula> parts);

  Formula operator!() const;
  friend Formula operator&(const Formula& a, const Formula& b) {
    return make_conjunction(std::array{a, b});
  }
  friend Formula operator|(const Formula& a, const Formula& b) {
    return make_disjunction(std::array{a, b});
  }
  Formula implies(const Formula& other) const { return (!*this) | other; }
  Formula has_result(bool expected) const { return expected ? *this : !*this; }
  bool operator==(const Formula& other) const;

  Op get_operator() const { return node_->op; }
  bool is_false() const { return get_operator() == Op::False; }
  const Atom& get_atom() const { return *node_->atom; }
  std::int64_t get_limit() const { return node_->limit; }
  const std::vector<Formula>& get_operands() const { return node_->operands; }
  std::size_t get_hash() const { return node_->hash; }

 private:
  struct Node {
    Op op;
    std::vector<Formula> operands;
    std::int64_t limit = 0;
    const Atom* atom = nullptr;
    std::size_t hash = 0;
  };

  explicit Formula(Node node);
  static Formula combine_operands(Op op, std::span<const Formula> parts);

  std::shared_ptr<const Node> node_;
};

}  // namespace crdsmith::compat
