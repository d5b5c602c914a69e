#include "compat/solver/formula.hpp"

#include <algorithm>
#include <utility>

namespace crdsmith::compat {
namespace {

std::size_t combine_hashes(std::size_t seed, std::size_t value) {
  const std::size_t mixed = (seed ^ value) * 0x9E3779B97F4A7C15ULL;
  return mixed ^ (mixed >> 29U);
}

}  // namespace

Formula::Formula(Node node) {
  node.hash = combine_hashes(
      combine_hashes(1, std::to_underlying(node.op)),
      node.atom != nullptr ? node.atom->index : static_cast<std::size_t>(node.limit));
  // Addition makes the hash independent of the operand order.
  std::size_t sum = 0;
  for (const Formula& part : node.operands) sum += part.get_hash();
  node.hash = combine_hashes(node.hash, sum);
  node_ = std::make_shared<const Node>(std::move(node));
}

Formula::Formula(bool result_value) {
  thread_local const std::array kConstants = {Formula(Node{Op::False}), Formula(Node{Op::True})};
  node_ = kConstants[result_value ? 1 : 0].node_;
}

Formula::Formula(const Atom& atom) : Formula(Node{.op = Op::Atom, .atom = &atom}) {}

bool Formula::operator==(const Formula& other) const {
  return node_ == other.node_ ||
         (get_hash() == other.get_hash() && get_operator() == other.get_operator() &&
          node_->atom == other.node_->atom && get_limit() == other.get_limit() &&
          std::ranges::is_permutation(get_operands(), other.get_operands()));
}

Formula Formula::operator!() const {
  if (get_operator() <= Op::True) return is_false();
  return get_operator() == Op::Not ? get_operands().front() : Formula(Node{Op::Not, {*this}});
}

Formula Formula::combine_operands(Op op, std::span<const Formula> parts) {
  const bool short_circuit_value = op == Op::Any;
  std::vector<Formula> kept;
  for (const Formula& operand : parts) {
    for (const Formula& part : operand.get_operator() == op ? std::span(operand.get_operands())
                                                            : std::span(&operand, 1)) {
      if (part.get_operator() <= Op::True) {
        if (part.is_false() != short_circuit_value) return short_circuit_value;
        continue;
      }
      const auto negates = [](const Formula& a, const Formula& b) {
        return a.get_operator() == Op::Not && a.get_operands().front() == b;
      };
      if (std::ranges::any_of(
              kept, [&](const Formula& it) { return negates(it, part) || negates(part, it); }))
        return short_circuit_value;
      if (!std::ranges::contains(kept, part)) kept.push_back(part);
    }
  }
  if (kept.empty()) return !short_circuit_value;
  return kept.size() == 1 ? kept.front() : Formula(Node{op, std::move(kept)});
}

Formula Formula::make_cardinality_constraint(std::int64_t limit, std::span<const Formula> parts) {
  std::vector<Formula> undetermined;
  for (const Formula& part : parts) {
    if (part.get_operator() == Op::True) --limit;
    if (part.get_operator() > Op::True) undetermined.push_back(part);
  }
  if (limit < 0 || limit >= std::ssize(undetermined)) return limit >= 0;
  return limit == 0 ? !make_disjunction(undetermined)
                    : Formula(Node{Op::AtMost, std::move(undetermined), limit});
}

}  // namespace crdsmith::compat
