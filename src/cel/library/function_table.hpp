#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cel/library/overload.hpp"

namespace crdsmith::cel {

// An overload with its parsed signature.
struct Function {
  const Overload* overload = nullptr;
  bool is_method = false;
  std::vector<Type> parameters;
  Type result;
  decltype(VersionedLibrary::is_declared) condition = nullptr;

  bool is_declared(Environment environment) const {
    return condition == nullptr || condition(environment);
  }
  bool accepts_arguments(Arguments arguments) const;
};

// Returns the overloads called `name` from all libraries, in registration order.
std::span<const Function> find_functions(std::string_view name);
// Returns whether `environment` declares an overload called `name`.
bool has_function(std::string_view name, Environment environment);
std::vector<std::string_view> get_function_names(Environment environment);

}  // namespace crdsmith::cel
