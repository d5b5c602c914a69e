#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "cel/check/type.hpp"
#include "cel/environment.hpp"
#include "cel/eval/datum.hpp"

namespace crdsmith::cel {

// The API server's cost limits for one evaluation, and for all evaluations of one object.
inline constexpr std::uint64_t kCallCostLimit = 1'000'000;
inline constexpr std::uint64_t kObjectCostLimit = 10'000'000;

// Returns the CEL type of the values of `schema`, or `std::nullopt` if CEL cannot access them.
std::optional<Type> get_schema_type(const schema::Schema& schema);
Type make_optional_type(Type type);

struct Variable {
  std::string name;
  Type type;
};

struct EvaluationResult {
  Datum value;  // The result, which may be an error. Valid for the lifetime of the caller's Arena.
  std::uint64_t cost = 0;
  bool exceeds_limit = false;  // Whether evaluation stopped at kCallCostLimit.
};

struct Expression;

// A type-checked expression. It is thread-safe, and points into the schemas of its variables.
class Program {
 public:
  // A syntax or type error has ErrorCode::InvalidCelSource and the API server's message, such as
  // "ERROR: <input>:1:5: undefined field 'x'" followed by the source line. Any other error is an
  // invalid constant, which the API server reports as "program instantiation failed".
  static Result<Program> compile(std::string_view source, std::span<const Variable> variables,
                                 Environment environment = {});

  const Type& get_result_type() const;
  // Returns true if the expression refers to the variable at index `variable`.
  bool reads_variable(std::size_t variable) const;

  const Expression& get_expression() const;
  Environment get_environment() const;

  // `values` has one element for each variable. The calling thread must have an open Arena, whose
  // Kubernetes version is set to the version of this program.
  EvaluationResult evaluate(std::span<const Datum> values) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace crdsmith::cel
