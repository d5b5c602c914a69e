#pragma once

#include <map>
#include <set>
#include <string>

#include "generators/generator.hpp"
#include "golang/types/constant_evaluator.hpp"

namespace crdsmith::generators::deepcopy {

// Formats types for the generated file of one package, and collects the imports that they need.
class TypeNamer {
 public:
  TypeNamer(GenerationContext& context, golang::Package& package);

  // Returns false if `type` contains a name that the package cannot access, or a function type, a
  // channel type, or a struct or interface literal that is not empty.
  bool is_nameable(const golang::ResolvedType& type);
  // Requires `is_nameable(type)`.
  std::string format_type(const golang::ResolvedType& type);

  // Returns the identifier by which the file refers to `import_path`, whose package clause has
  // `package_name`. The identifier depends on the order of the calls.
  const std::string& add_import(const std::string& import_path, std::string_view package_name);
  std::string format_import_declaration() const;

 private:
  struct ImportSpec {
    std::string alias;
    std::string_view package_name;
  };

  bool is_accessible(const golang::TypeDecl& decl) const;
  // Returns the type arguments of a named type, or the key and element types of a type literal.
  std::vector<golang::Type> get_operands(const golang::ResolvedType& type) const;
  std::string make_import_alias(std::string_view import_path) const;

  golang::TypeSystem& types_;
  golang::ConstantEvaluator constants_;
  golang::Package& package_;
  std::map<std::string, ImportSpec> imports_;
  std::set<std::string, std::less<>> reserved_names_;
  std::size_t depth_ = 0;
};

}  // namespace crdsmith::generators::deepcopy
