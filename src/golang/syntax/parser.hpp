#pragma once

#include <expected>
#include <string_view>
#include <vector>

#include "golang/syntax/ast.hpp"
#include "golang/syntax/declarations.hpp"

// Parses single declarations.
namespace crdsmith::golang {

// The error value is the source text at the location of the syntax error.
template <class T>
using ParseResult = std::expected<std::vector<T>, std::string_view>;

ParseResult<TypeDecl> parse_types(const Declaration& declaration,
                                  const CommentGroups& comments_above);
ParseResult<Import> parse_imports(const Declaration& declaration);
// A constant without a value repeats the type and expression of the previous one.
ParseResult<ConstantDecl> parse_constants(const Declaration& declaration);
// Returns one expression. `source` must be a view into a file's text.
ParseResult<ConstantExpr> parse_constant_expression(std::string_view source);
// Returns one method. Parses only its signature.
ParseResult<MethodDecl> parse_method(const Declaration& declaration);

}  // namespace crdsmith::golang
