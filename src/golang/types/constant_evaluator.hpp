#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "golang/types/constant_value.hpp"
#include "golang/types/type_system.hpp"

namespace crdsmith::golang {

struct Constant {
  ConstantValue value;
  std::optional<ResolvedType> type;  // std::nullopt for an untyped constant.
  std::string_view underlying;       // The predeclared underlying type of `type`.
};

// Evaluates Go constant declarations, each at most once.
class ConstantEvaluator {
 public:
  ConstantEvaluator(PackageLoader& loader, TypeSystem& types) : loader_(loader), types_(types) {}

  // Evaluates `Name`, `qualifier.Name` or `import/path.Name`, as written in `file`.
  Result<Constant> evaluate_reference(std::string_view reference, SourceFile& file);

  // Evaluates the length of the array type `array`.
  Result<std::int64_t> evaluate_array_length(const Type& array);

  // Converts `constant` to `type`, as an assignment would.
  Result<Constant> convert_to_type(const Constant& constant, const ResolvedType& type);

  // Returns the distinct values of the constants that the package of `type` declares with that
  // type.
  Result<std::set<std::string>> get_string_values(const TypeDecl& type);

 private:
  Result<Constant> evaluate_declaration(const ConstantDecl& decl);
  Result<Constant> evaluate_expression(const ConstantExpr& expr, const ConstantDecl& decl);
  Result<Constant> evaluate_node(const ConstantExpr& expr, const ConstantDecl& decl);
  Result<Constant> evaluate_call(const ConstantExpr& call, const ConstantDecl& decl);
  Result<Constant> evaluate_binary_expression(std::string_view symbol, Constant left,
                                              Constant right);
  Result<const ConstantDecl*> find_constant(const TypeExpr& name, SourceFile& file);

  // These functions infer a type without evaluation, so that an unrelated constant causes no error.
  // They return null unless the expression's own package determines a named type.
  const TypeDecl* infer_type(const ConstantDecl& decl);
  const TypeDecl* infer_type(const ConstantExpr& expr, SourceFile& file);
  const TypeDecl* find_local_type(const TypeExpr& name, SourceFile& file);

  PackageLoader& loader_;
  TypeSystem& types_;
  std::map<const ConstantDecl*, Result<Constant>> constants_;
  std::map<const ConstantDecl*, const TypeDecl*> inferred_types_;
  std::size_t depth_ = 0;
};

}  // namespace crdsmith::golang
