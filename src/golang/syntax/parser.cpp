#include "golang/syntax/parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "golang/syntax/literals.hpp"
#include "golang/syntax/type_parser.hpp"

namespace crdsmith::golang {
namespace {

// Calls `parse_spec` for `KEYWORD spec`, or for each spec of `KEYWORD ( spec; ... )`.
template <class T, class ParseSpec>
ParseResult<T> parse_specs(const Declaration& declaration, const ParseSpec& parse_spec) {
  TypeParser parser(declaration.text);
  std::vector<T> results;
  parser.consume_token();
  if (parser.consume_token("(")) {
    parser.parse_list(";", ")", [&] { parse_spec(parser, results); });
  } else {
    parse_spec(parser, results);
  }
  parser.expect_token(Token::Kind::Semicolon);
  if (const auto& error = parser.get_error()) return std::unexpected(*error);
  return results;
}

// Distinguishes `[P C]` from the array length in `type T [N]E`. As the Go specification requires,
// `[P *C]` and `[P (C)]` are lengths unless they have a comma or cannot be expressions.
bool is_at_type_parameters(Scanner scanner) {
  if (!scanner.consume_token("[") || !scanner.is_at(Token::Kind::Identifier)) return false;
  scanner.consume_token();
  if (!scanner.is_at("*") && !scanner.is_at("(")) {
    return scanner.is_at(Token::Kind::Identifier) || scanner.is_at(",") || scanner.is_at("~") ||
           is_at_type_literal(scanner);
  }
  if (scanner.is_at("(")) {
    // `len([3]int{})` is a length, but `P ([]int)` is a parameter.
    Scanner operand = scanner;
    operand.consume_token();
    const bool is_literal = is_at_type_literal(operand);
    while (!operand.is_at(")") && !operand.is_at("{") && !operand.is_at(Token::Kind::End))
      operand.skip_token_tree();
    if (is_literal && operand.is_at(")")) return true;
  }
  for (; !scanner.is_at("]") && !scanner.is_at(Token::Kind::End); scanner.skip_token_tree()) {
    if (scanner.is_at(",") || scanner.is_at("~") || is_at_type_literal(scanner)) return true;
  }
  return false;
}

// Returns 0 unless the token at `scanner` is a binary operator.
std::size_t get_precedence(const Scanner& scanner) {
  constexpr std::array<std::string_view, 5> kLevels = {
      " || ", " && ", " == != < <= > >= ", " + - | ^ ", " * / % << >> & &^ "};
  if (!scanner.is_at(Token::Kind::Operator)) return 0;
  const std::string symbol = " " + std::string(scanner.get_token().text) + " ";
  for (std::size_t level = 0; level < kLevels.size(); ++level) {
    if (kLevels[level].contains(symbol)) return level + 1;
  }
  return 0;
}

// Parses expressions. An expression that the constant evaluator does not support has the kind
// Unsupported.
class ExpressionParser {
 public:
  explicit ExpressionParser(TypeParser& parser) : parser_(parser) {}

  ConstantExpr parse_expression(std::size_t min_precedence = 1) {
    ConstantExpr left = parse_operand();
    std::size_t operator_count = 0;
    for (std::size_t precedence = 0; (precedence = get_precedence(parser_)) >= min_precedence;) {
      ConstantExpr binary{Binary, parser_.consume_token()};
      ConstantExpr right = parse_expression(precedence + 1);
      // The evaluator rejects a deeper tree before it would reach the omitted operands.
      if (++operator_count > kMaxConstantDepth) continue;
      binary.operands.push_back(std::move(left));
      binary.operands.push_back(std::move(right));
      left = std::move(binary);
    }
    return left;
  }

 private:
  using enum ConstantExpr::Kind;

  ConstantExpr parse_operand() {
    ConstantExpr operand;
    if (++depth_ > kMaxConstantDepth + 1) {
      parser_.skip_list_element();
    } else if (parser_.get_token().text.size() == 1 &&
               std::string_view("+-!^*&").contains(parser_.get_token().text)) {
      operand = {Unary, parser_.consume_token()};
      operand.operands.push_back(parse_operand());
    } else {
      operand = parse_primary();
      while (parser_.is_at(".") || parser_.is_at_opening_bracket())
        operand = parse_suffix(std::move(operand));
    }
    --depth_;
    return operand;
  }

  ConstantExpr parse_primary() {
    if (parser_.is_at(Token::Kind::Literal) || parser_.is_at(Token::Kind::String))
      return {Literal, parser_.consume_token()};
    if (parser_.consume_token("(")) {
      ConstantExpr inner = parse_expression();
      parser_.expect_token(")");
      return inner;
    }
    if (is_at_type_literal(parser_)) {
      parser_.parse_type();
      return {};
    }
    const std::string_view name = parser_.expect_token(Token::Kind::Identifier);
    if (name == "iota") return {Iota};
    if (name == "true" || name == "false") return {Boolean, name};
    return {Name, {}, {.kind = TypeExpr::Kind::Name, .source = name, .name = name}};
  }

  // Parses a selector, arguments, an index or the body of a composite literal.
  ConstantExpr parse_suffix(ConstantExpr operand) {
    if (parser_.consume_token(".")) {
      const std::string_view selector = parser_.get_token().text;
      const bool is_name = operand.kind == Name && operand.name.qualifier.empty() &&
                           parser_.is_at(Token::Kind::Identifier);
      parser_.expect_token_tree();
      if (!is_name) return {};
      operand.name.source = {operand.name.source.begin(), selector.end()};
      operand.name.qualifier = std::exchange(operand.name.name, selector);
      return operand;
    }
    if (operand.kind != Name || !parser_.consume_token("(")) {
      parser_.expect_token_tree();
      return {};
    }
    ConstantExpr call{Call, {}, std::move(operand.name)};
    parser_.parse_list(",", ")", [&] {
      call.operands.push_back(parse_expression());
      parser_.consume_token("...");
    });
    if (call.operands.empty()) return {};
    return call;
  }

  TypeParser& parser_;
  std::size_t depth_ = 0;
};

}  // namespace

ParseResult<TypeDecl> parse_types(const Declaration& declaration,
                                  const CommentGroups& comments_above) {
  std::optional<CommentScanner> group_comments;
  return parse_specs<TypeDecl>(declaration, [&](TypeParser& parser, std::vector<TypeDecl>& types) {
    if (declaration.name.empty() && types.empty())
      group_comments.emplace(parser.get_previous_end());
    TypeDecl type{.name = parser.expect_token(Token::Kind::Identifier)};
    if (is_at_type_parameters(parser)) type.parameters = parser.parse_type_parameters();
    type.is_alias = parser.consume_token("=");
    type.type = parser.parse_type();
    if (parser.get_error()) return;
    CommentGroups groups =
        group_comments
            ? group_comments->get_preceding_comments({type.name.begin(), parser.get_previous_end()})
            : comments_above;
    type.doc = std::move(groups.doc);
    type.preceding_comments = std::move(groups.block);
    types.push_back(std::move(type));
  });
}

ParseResult<Import> parse_imports(const Declaration& declaration) {
  return parse_specs<Import>(declaration, [](TypeParser& parser, std::vector<Import>& imports) {
    const char* start = parser.get_token().text.begin();
    Import import;
    if (parser.is_at(".") || parser.is_at(Token::Kind::Identifier))
      import.alias = parser.consume_token();
    const std::string_view literal = parser.expect_token(Token::Kind::String);
    if (parser.get_error()) return;
    import.path = unquote_string(literal).value_or("");
    import.source = {start, literal.end()};
    imports.push_back(std::move(import));
  });
}

ParseResult<ConstantDecl> parse_constants(const Declaration& declaration) {
  TypeExpr type;
  std::vector<ConstantExpr> values;
  std::size_t iota = 0;
  const auto parse_spec = [&](TypeParser& parser, std::vector<ConstantDecl>& constants) {
    std::vector<std::string_view> names;
    do {
      names.push_back(parser.expect_token(Token::Kind::Identifier));
    } while (parser.consume_token(","));
    if (!parser.is_at(Token::Kind::Semicolon) && !parser.is_at(")")) {
      type = parser.is_at("=") ? TypeExpr() : parser.parse_type();
      parser.expect_token("=");
      values.clear();
      do {
        values.push_back(ExpressionParser(parser).parse_expression());
      } while (parser.consume_token(","));
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      constants.emplace_back(nullptr, names[index], type,
                             index < values.size() ? values[index] : ConstantExpr(), iota);
    }
    ++iota;
  };
  return parse_specs<ConstantDecl>(declaration, parse_spec);
}

ParseResult<ConstantExpr> parse_constant_expression(std::string_view source) {
  TypeParser parser(source);
  std::vector<ConstantExpr> expressions;
  expressions.push_back(ExpressionParser(parser).parse_expression());
  parser.expect_token(Token::Kind::Semicolon);
  if (const auto& error = parser.get_error()) return std::unexpected(*error);
  return expressions;
}

ParseResult<MethodDecl> parse_method(const Declaration& declaration) {
  TypeParser parser(declaration.text);
  parser.consume_token();
  const std::vector<TypeExpr> receivers = parser.parse_parameters();
  if (receivers.size() != 1) parser.report_unexpected_token();
  std::vector<MethodDecl> methods(1);
  MethodDecl& method = methods.front();
  method.name = parser.expect_token(Token::Kind::Identifier);
  method.is_generic = parser.is_at("[") && !parser.parse_type_parameters().empty();
  parser.parse_signature(method);
  if (const auto& error = parser.get_error()) return std::unexpected(*error);
  const TypeExpr& receiver = receivers.front();
  method.has_pointer_receiver = receiver.kind == TypeExpr::Kind::Pointer;
  method.receiver = method.has_pointer_receiver ? receiver.operands.front().name : receiver.name;
  return methods;
}

}  // namespace crdsmith::golang
