#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <optional>
#include "compat/solver/formula.hpp"
#include "schema/schema.hpp"

namespace crdsmith::compat {

enum class Side : std::uint8_t { Old, New };
// `Embedded` is an embedded resource in both schemas.
enum class Level : std::uint8_t { Root, Metadata, Embedded, EmbeddedMetadata, Inner };

using Interval = std::pair<double, double>;

// A symbolic value in a request that is valid under the old schema.
struct SymbolicValue {
  std::string name;
  SymbolicValue* parent = nullptr;
  const schema::Schema* old_schema = nullptr;
  const schema::Schema* new_schema = nullptr;  // Null if the new schema prunes the value.
  Variable* presence = nullptr;
  Variable* value = nullptr;
  Variable* null_input = nullptr;  // See Model::is_null_input.
  Level level = Level::Inner;
  std::optional<Interval> interval;  // The range of a derived integer.
  bool is_in_indexed_item = false;   // Whether the value is inside one of `indexed_items`.
  bool is_derived = false;           // The result of an expression, not part of the object.

  std::map<std::string, SymbolicValue*> fields;
  // The representative items of a list, or the representative entries of a map under undeclared
  // keys.
  std::vector<SymbolicValue*> items;
  std::vector<SymbolicValue*> entries;
  std::map<std::int64_t, SymbolicValue*>
      indexed_items;  // The items at constant indexes. A proof keeps them separate from `items`.
  SymbolicValue* key = nullptr;  // The map key, if this symbol is one of `entries`.
  // The hashes of the quantified formulas that the representatives decide.
  std::vector<std::size_t> refuted_formula_hashes;
  // Each pair sets the symbol's value in the witness if its variable is true.
  std::vector<std::pair<const Variable*, Value>> overrides;

  const schema::Schema* get_schema(Side side) const {
    return side == Side::Old ? old_schema : new_schema;
  }
};

inline bool is_typeless(const schema::Schema& node) {
  return node.type == schema::Schema::Type::Any && !node.is_int_or_string;
}

inline bool may_have_type(const schema::Schema& node, schema::Schema::Type type) {
  return node.type == type || is_typeless(node);
}

// Returns whether `node` is of type string and accepts lists, which the API server allows for any
// string with a known format.
bool is_list_accepted_as_string(const schema::Schema& node,
                                k8s::KubernetesVersion kubernetes_version);

// Returns whether `predicate` is true for `node` or for the schema of any value inside it.
bool contains_node(const schema::Schema& node,
                   const std::function<bool(const schema::Schema&)>& predicate);

// Like Schema::find_member, but with the constraints that a CRD may declare for an object's name
// and kind.
const schema::Schema* find_member_schema(const schema::Schema* map, std::string_view key,
                                         Level level);
// Returns the level of the member `key` of a map at `parent`. An item has an empty `key`.
Level get_child_level(Level parent, std::string_view key, const schema::Schema* old_node,
                      const schema::Schema* new_node);

// The variables and constraints of one Query.
class Model {
 public:
  // In a proof, a condition that cannot be encoded is a free variable, so an unsatisfiable model
  // implies that no object exists. In a search, such a condition is evaluated on the samples where
  // possible.
  enum class Purpose : std::uint8_t { Proof, Search };
  using Predicate = std::function<bool(const Sample&)>;
  using Relation = std::function<bool(const Sample&, const Sample&)>;

  // With `is_lenient`, fields can also have the values that the API server accepts although they
  // are not of the declared type or enum, or although CEL cannot read them. If `includes_lists` is
  // also true, a string field with a format can also be a list.
  Model(Purpose purpose, bool is_lenient, bool includes_lists,
        k8s::KubernetesVersion kubernetes_version)
      : purpose_(purpose),
        is_lenient_(is_lenient),
        includes_lists_(includes_lists),
        kubernetes_version_(kubernetes_version) {}

  bool is_proof() const { return purpose_ == Purpose::Proof; }
  bool is_lenient() const { return is_lenient_; }
  bool includes_lists() const { return includes_lists_; }
  // Returns whether the model has lists among the values of `node`, which is of type string.
  bool includes_list_values(const schema::Schema& node) const {
    return includes_lists_ && is_list_accepted_as_string(node, kubernetes_version_);
  }
  k8s::KubernetesVersion get_kubernetes_version() const { return kubernetes_version_; }

  SymbolicValue& add_root(std::string name, const schema::Schema& old_schema,
                          const schema::Schema& new_schema);
  // Returns null if the old schema prunes the field.
  SymbolicValue* get_field(SymbolicValue& map, const std::string& key);
  // The first call for a container determines the number of representative elements.
  const std::vector<SymbolicValue*>& get_items(SymbolicValue& list, std::size_t count);
  const std::vector<SymbolicValue*>& get_entries(SymbolicValue& map, std::size_t count);
  // Returns an item separate from the representatives. A negative `index` denotes any item or none.
  SymbolicValue& get_indexed_item(SymbolicValue& list, std::int64_t index);
  // Returns the unique symbol for `name`. The symbol is absent if evaluating the expression fails.
  SymbolicValue& get_derived_symbol(const std::string& name, const schema::Schema& schema);

  // Returns the same atom for the same `variable` and `name`.
  Formula make_atom(Variable& variable, const std::string& name, Predicate predicate);
  Formula make_relation_atom(Variable& first, Variable& second, const std::string& name,
                             Relation predicate);
  Formula get_flag(const std::string& name);
  Formula is_present(const SymbolicValue& symbol);
  // True if the request has a null for `field`, which the old schema prunes because the field is
  // not nullable.
  Formula is_null_input(SymbolicValue& field);
  Formula has_type(const SymbolicValue& symbol, Value::Type type);
  Formula has_size_at_most(const SymbolicValue& symbol, std::int64_t limit);

  void add_constraint(Formula constraint) { constraints_.push_back(std::move(constraint)); }

  std::deque<SymbolicValue>& get_symbols() { return symbols_; }
  std::deque<Variable>& get_variables() { return variables_; }
  const std::vector<Formula>& get_constraints() const { return constraints_; }
  BoundaryValues& get_hints() { return hints_; }

 private:
  Variable& add_variable(const schema::Schema* schema = nullptr,
                         const Variable* condition = nullptr);
  SymbolicValue& add_symbol(std::string name, SymbolicValue* parent,
                            const schema::Schema* old_schema, const schema::Schema* new_schema);
  void add_elements(SymbolicValue& container, Value::Type type, std::size_t count);
  Formula is_set(Variable& variable);
  void constrain_presence(const SymbolicValue& symbol, const Formula& exists);

  Purpose purpose_;
  bool is_lenient_;
  bool includes_lists_;
  k8s::KubernetesVersion kubernetes_version_;
  std::deque<SymbolicValue> symbols_;
  std::deque<Variable> variables_;
  std::map<std::pair<std::size_t, std::string>, Atom> atoms_;
  std::map<std::string, Variable*> flags_;
  std::map<std::string, SymbolicValue*> derived_;
  std::vector<Formula> constraints_;
  BoundaryValues hints_;
};

}  // namespace crdsmith::compat
