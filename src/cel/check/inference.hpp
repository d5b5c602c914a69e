#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "cel/check/type.hpp"
#include "cel/library/function_table.hpp"

namespace crdsmith::cel {

// The bindings of the type variables of one expression.
class Inference {
 public:
  Type make_variable();

  // Returns true if `actual` and `expected` unify. New bindings are retained only on success.
  bool unify_types(const Type& actual, const Type& expected);
  // Returns the result type of a call, or `std::nullopt` if `arguments` do not match `function`.
  std::optional<Type> infer_call_result(const Function& function, std::span<const Type> arguments);

  // These functions substitute bound variables. `finalize_type` also replaces unbound ones with
  // dyn.
  Type resolve_type(const Type& type) const { return substitute_variables(type, false); }
  Type finalize_type(const Type& type) const { return substitute_variables(type, true); }

  // Returns true if the step count exceeds kMaxSteps, which invalidates all results. The limit is
  // needed because substitution can grow a type exponentially.
  bool is_exhausted() const { return steps_ > kMaxSteps; }

 private:
  static constexpr std::size_t kMaxSteps = 500'000;

  // Increments the step count if `type` is a variable or has parameters.
  bool consume_step(const Type& type) const;
  bool match_types(const Type& actual, const Type& expected);
  bool bind_variable(const Type& variable, const Type& type);
  bool contains_variable(const Type& type, const Type& variable) const;
  bool commit_or_roll_back_bindings(bool is_match);
  Type substitute_variables(const Type& type, bool unbound_to_dyn) const;
  const std::optional<Type>& get_binding(const Type& variable) const;

  std::vector<std::optional<Type>> bindings_;
  std::vector<std::pair<std::size_t, std::optional<Type>>> undo_;
  mutable std::size_t steps_ = 0;
};

// Returns the more general of `first` and `second`, which must unify.
Type get_more_general_type(const Type& first, const Type& second);

}  // namespace crdsmith::cel
