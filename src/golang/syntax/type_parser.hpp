#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "golang/syntax/ast.hpp"
#include "golang/syntax/scanner.hpp"

namespace crdsmith::golang {

// A recursive descent parser of Go types and signatures. After the first syntax error, the parser
// advances to the End token so that every loop terminates, and its results are invalid.
class TypeParser : public Scanner {
 public:
  using Scanner::Scanner;

  // Returns the text of the first unexpected token.
  const std::optional<std::string_view>& get_error() const { return error_; }
  void report_unexpected_token();

  void expect_token(std::string_view text);
  std::string_view expect_token(Token::Kind kind);
  // Like `skip_token_tree`, but a missing closing bracket is a syntax error.
  void expect_token_tree();
  // Skips to the end of the current type or expression, without recursion.
  void skip_list_element();

  // Calls `parse_element` for each element of a list that ends with `closing_bracket`, which is
  // consumed. `separator` is "," or ";".
  template <class ParseElement>
  void parse_list(std::string_view separator, std::string_view closing_bracket,
                  const ParseElement& parse_element) {
    while (!is_at(closing_bracket) && !is_at(Token::Kind::End)) {
      parse_element();
      if (separator == ";" ? !is_at(Token::Kind::Semicolon) : !is_at(separator)) break;
      consume_token();
    }
    expect_token(closing_bracket);
  }

  // Returns a type of kind Other if the nesting depth exceeds `kMaxTypeDepth`.
  TypeExpr parse_type();
  // Parses `[K comparable, V any]`, and returns the names.
  std::vector<std::string_view> parse_type_parameters();
  // Parses `(a, b T)` or `(T, U)`, and returns the type of each parameter.
  std::vector<TypeExpr> parse_parameters();
  // Parses the parameters and results of `method`.
  void parse_signature(MethodDecl& method);

 private:
  void parse_type_literal(TypeExpr& type);
  void parse_type_name(TypeExpr& type);
  TypeExpr parse_constraint();
  void parse_struct_body(TypeExpr& type);
  Field parse_field();
  void parse_interface_body(TypeExpr& type);
  bool is_at_type() const;
  bool is_at_name_before_type() const;

  std::optional<std::string_view> error_;
  std::size_t depth_ = 0;
};

// Returns whether the type that starts at `scanner` is an array, slice, map, struct, interface,
// function or channel type.
bool is_at_type_literal(const Scanner& scanner);

}  // namespace crdsmith::golang
