#pragma once

#include <map>
#include <random>
#include <vector>

#include "compat/diff/obligations.hpp"
#include "compat/solver/solver.hpp"
#include "compat/solver/term_encoder.hpp"

namespace crdsmith::compat {

// The old and new schemas of one version, with a cache of their compiled CEL validation rules.
class SchemaPair {
 public:
  SchemaPair(const schema::Schema& old_root, const schema::Schema& new_root,
             k8s::KubernetesVersion kubernetes_version)
      : old_root(old_root), new_root(new_root), kubernetes_version(kubernetes_version) {}

  const std::vector<validation::CompiledRule>& get_compiled_rules(const schema::Schema& node);

  const schema::Schema& old_root;
  const schema::Schema& new_root;
  const k8s::KubernetesVersion kubernetes_version;

 private:
  std::map<const schema::Schema*, std::vector<validation::CompiledRule>> rules_;
};

// A satisfiability query for an object that the old schema accepts and that violates an obligation.
class Query {
 public:
  struct Options {
    Model::Purpose purpose = Model::Purpose::Proof;
    std::size_t width = 1;  // The number of representative items of each list.
    // Whether the new schema must accept the object, except for the obligation.
    bool satisfies_new_schema = false;
    // Whether the old CEL validation rules are assumed. Most proofs need only the old keywords, and
    // are much faster without the CEL validation rules.
    bool assumes_rules = true;
    bool is_lenient = false;      // Passed to the constructor of Model.
    bool includes_lists = false;  // Passed to the constructor of Model.
  };

  Query(SchemaPair& schemas, const Obligation& obligation, const Options& options);

  Solver::Outcome solve(std::mt19937* random_engine = nullptr) {
    return solver_.solve(random_engine);
  }
  // Returns whether it is proved that no valid old object violates the obligation.
  bool is_unsatisfiable();

  // These functions return the object, and the object that it replaces if the obligation applies to
  // updates.
  const SymbolicValue& get_object() const { return *object_; }
  const SymbolicValue* get_previous_symbol() const { return previous_; }

 private:
  const std::vector<Formula>& encode_constraints();
  SymbolicValue* find_symbol_on_path(SymbolicValue& root, std::size_t steps);
  Formula encode_violation();
  Formula encode_scale_violation();
  Formula encode_null_input(SymbolicValue& parent);
  Formula override_witness_value(SymbolicValue* symbol, Value value);
  Formula has_target_sizes(SymbolicValue& symbol);
  Formula encode_rule(TermEncoder& encoder, const validation::CompiledRule& rule,
                      const GuardedValue& value, SymbolicValue* previous);
  SymbolicValue* find_previous_symbol(const SymbolicValue& symbol);
  void assume_valid_symbol(TermEncoder& encoder, SymbolicValue& symbol);

  SchemaPair& schemas_;
  const Obligation& obligation_;
  Options options_;
  Model model_;
  TermEncoder old_;
  TermEncoder new_;
  SymbolicValue* object_ = nullptr;
  SymbolicValue* previous_ = nullptr;
  // Maps each symbol on the obligation's path to its symbol in `previous_`.
  std::map<const SymbolicValue*, SymbolicValue*> previous_symbols_;
  Formula obligation_formula_ = false;
  Formula violation_ = false;
  Solver solver_;
};

}  // namespace crdsmith::compat
