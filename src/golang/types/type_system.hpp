#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "golang/package_loader.hpp"

namespace crdsmith::golang {

// A type expression, and the scope in which its names are resolved.
struct Type {
  using Arguments = std::map<std::string_view, Type>;

  const TypeExpr* expr = nullptr;
  SourceFile* file = nullptr;
  std::shared_ptr<const Arguments> arguments;  // The type arguments of the enclosing generic type.

  Type copy_with_expression(const TypeExpr& inner) const { return {&inner, file, arguments}; }
  Type get_operand(std::size_t index = 0) const {
    return copy_with_expression(expr->operands[index]);
  }
  SourceLocation get_location() const { return {file, expr->source}; }
};

struct ResolvedType {
  // If `decl` is set, `type` is its right-hand side. Otherwise `type` is a predeclared type or a
  // type literal.
  const TypeDecl* decl = nullptr;
  Type type;

  static ResolvedType from_declaration(const TypeDecl& decl) {
    return {&decl, {&decl.type, decl.file, nullptr}};
  }
  bool has_qualified_name(std::string_view import_path, std::string_view name) const;
  bool is_predeclared(std::string_view name) const {
    return decl == nullptr && type.expr->name == name;
  }
};

// The subset of Go's type checking that generators need.
class TypeSystem {
 public:
  explicit TypeSystem(PackageLoader& loader) : loader_(loader) {}

  // Resolves a type name to its declaration, and substitutes type parameters.
  Result<ResolvedType> resolve_type(const Type& type);
  Result<ResolvedType> resolve_aliases(ResolvedType type);
  Result<ResolvedType> get_underlying_type(ResolvedType type);

  // Returns the method `name` that `type` declares itself, or null. `type` must not be an alias.
  const MethodDecl* find_method(const ResolvedType& type, std::string_view name);

  // Returns whether `type` or a pointer to it has `method`, declared or promoted from an embedded
  // field.
  bool has_marshaler(const ResolvedType& type, std::string_view method);

  // Returns the method that encoding/json calls to encode `type`; empty if there is none.
  std::string_view get_marshal_method(const ResolvedType& type);

  // Returns whether `type` is a struct that embeds TypeMeta and ObjectMeta.
  bool is_kubernetes_object(const Type& type);

 private:
  Result<const TypeDecl*> find_declaration(const Type& name);
  Result<ResolvedType> resolve_declaration_chain(ResolvedType type, bool only_aliases);

  PackageLoader& loader_;
  // Maps the address of a type name in its file's text to its declaration.
  std::unordered_map<const char*, const TypeDecl*> declarations_;
  std::set<const TypeExpr*> unresolved_names_;
};

inline constexpr std::string_view kMetaPackage = "k8s.io/apimachinery/pkg/apis/meta/v1";

// Returns "boolean", "string", "integer" or "number" for the type name `predeclared`, or an empty
// string if it has no JSON type.
std::string_view get_json_type(std::string_view predeclared);

}  // namespace crdsmith::golang
