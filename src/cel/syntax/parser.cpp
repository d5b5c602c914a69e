#include "cel/syntax/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "base/error.hpp"
#include "cel/check/fields.hpp"
#include "cel/syntax/lexer.hpp"
#include "cel/syntax/macros.hpp"

namespace crdsmith::cel {
namespace {

using Form = Expression::Form;
using ParseResult = std::expected<Expression, SourceError>;
using ParseStatus = std::expected<void, SourceError>;

// The infix operators, in order of increasing precedence.
constexpr std::array<std::array<std::string_view, 7>, 5> kInfix = {
    {{"||"}, {"&&"}, {"<", "<=", ">", ">=", "==", "!=", "in"}, {"+", "-"}, {"*", "/", "%"}}};

std::unexpected<SourceError> make_syntax_error(std::size_t offset, std::string message) {
  return std::unexpected(SourceError{offset, std::move(message)});
}

ParseStatus add_operand(Expression& parent, Expression operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  if (parent.height > kMaxNesting + 1)
    return make_syntax_error(parent.offset, "max recursion depth exceeded");
  parent.operands.push_back(std::move(operand));
  return {};
}

// Replaces `inner` with a new node that has `inner` as its first operand.
ParseStatus wrap_expression(Expression& inner, Form form, std::size_t offset,
                            std::string name = {}) {
  Expression outer{.form = form, .offset = offset, .name = std::move(name)};
  TRY(add_operand(outer, std::move(inner)));
  inner = std::move(outer);
  return {};
}

std::expected<Datum, SourceError> parse_number_literal(const Token& token, bool is_negative) {
  if (token.kind == Token::Kind::Double) {
    const double real = std::strtod(std::string(token.text).c_str(), nullptr);
    if (real > std::numeric_limits<double>::max())
      return make_syntax_error(token.offset, "invalid double literal");
    return Datum::make_double(is_negative ? -real : real);
  }
  const bool is_hex = token.text.starts_with("0x");
  const std::string digits =
      (is_negative ? "-" : "") + std::string(token.text.substr(is_hex ? 2 : 0));
  if (token.kind == Token::Kind::Uint) {
    if (const auto value = parse_number<std::uint64_t>(digits, is_hex ? 16 : 10))
      return Datum::make_uint(*value);
    return make_syntax_error(token.offset, "invalid uint literal");
  }
  if (const auto value = parse_number<std::int64_t>(digits, is_hex ? 16 : 10))
    return Datum::make_int(*value);
  return make_syntax_error(token.offset, "invalid int literal");
}

class Parser {
 public:
  Parser(std::vector<Token> tokens, Environment environment)
      : environment_(environment), tokens_(std::move(tokens)) {}

  ParseResult parse_root() {
    Expression root = TRY(parse_conditional_expression());
    if (peek_token().kind != Token::Kind::End) return make_mismatch_error("<EOF>");
    return root;
  }

 private:
  const Token& peek_token(std::size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }
  bool is_next_token(std::string_view text) const {
    return (peek_token().kind == Token::Kind::Symbol || peek_token().kind == Token::Kind::Word) &&
           peek_token().text == text;
  }
  bool consume_token(std::string_view text) {
    const bool is_next = is_next_token(text);
    position_ += is_next ? 1 : 0;
    return is_next;
  }
  bool is_next_negative_number() const {
    return is_next_token("-") &&
           (peek_token(1).kind == Token::Kind::Int || peek_token(1).kind == Token::Kind::Double);
  }
  std::unexpected<SourceError> make_mismatch_error(std::string_view expected) const {
    std::string found(peek_token().kind == Token::Kind::End ? "<EOF>" : peek_token().text);
    // Bytes need not be UTF-8.
    if (peek_token().kind == Token::Kind::Bytes) found = fmt::format("b{:?}", found);
    return make_syntax_error(
        peek_token().offset,
        fmt::format("Syntax error: mismatched input '{}' expecting {}", found, expected));
  }
  ParseStatus expect_symbol(std::string_view symbol) {
    if (!consume_token(symbol)) return make_mismatch_error(fmt::format("'{}'", symbol));
    return {};
  }
  std::expected<std::string, SourceError> parse_identifier(std::string_view expected) {
    if (peek_token().kind != Token::Kind::Word || is_next_token("in") || is_next_token("true") ||
        is_next_token("false") || is_next_token("null")) {
      return make_mismatch_error(expected);
    }
    return std::string(tokens_[position_++].text);
  }

  ParseResult parse_conditional_expression() {
    if (++depth_ > kMaxNesting)
      return make_syntax_error(peek_token().offset,
                               fmt::format("expression recursion limit exceeded: {}", kMaxNesting));
    Expression result = TRY(parse_infix_expression(0));
    if (const std::size_t offset = peek_token().offset; consume_token("?")) {
      TRY(wrap_expression(result, Form::Conditional, offset, "_?_:_"));
      TRY(add_operand(result, TRY(parse_infix_expression(0))));
      TRY(expect_symbol(":"));
      TRY(add_operand(result, TRY(parse_conditional_expression())));
    }
    --depth_;
    return result;
  }

  // Parses the operators whose row in kInfix is at least `min_precedence`.
  ParseResult parse_infix_expression(std::size_t min_precedence) {
    Expression result = TRY(parse_unary_expression());
    for (std::size_t previous = kInfix.size();;) {
      const auto row = std::ranges::find_if(kInfix, [&](const auto& symbols) {
        return std::ranges::contains(symbols, peek_token().text) &&
               is_next_token(peek_token().text);
      });
      const auto level = static_cast<std::size_t>(row - kInfix.begin());
      if (row == kInfix.end() || level < min_precedence) return result;
      const Token& symbol = tokens_[position_++];
      const Form form = level == 0 ? Form::Or : level == 1 ? Form::And : Form::Call;
      // A chain of && or || is one node, so that the chain length does not increase the nesting
      // depth.
      if (form == Form::Call || level != previous) {
        TRY(wrap_expression(result, form, symbol.offset,
                            symbol.text == "in" ? "@in" : fmt::format("_{}_", symbol.text)));
      }
      TRY(add_operand(result, TRY(parse_infix_expression(level + 1))));
      previous = level;
    }
  }

  ParseResult parse_unary_expression() {
    const Token& first = peek_token();
    std::size_t count = 0;
    if (is_next_token("!") || (is_next_token("-") && !is_next_negative_number())) {
      while (consume_token(first.text)) ++count;
    }
    Expression result = TRY(parse_primary_expression());
    while (is_next_token(".") || is_next_token("[")) TRY(parse_postfix_expression(result));
    if (count % 2 == 1)
      TRY(wrap_expression(result, Form::Call, first.offset, std::string(first.text) + "_"));
    return result;
  }

  ParseStatus parse_postfix_expression(Expression& result) {
    const Token& symbol = tokens_[position_++];
    const bool is_optional = consume_token("?");
    if (symbol.text == "[") {
      TRY(wrap_expression(result, Form::Index, symbol.offset, is_optional ? "_[?_]" : "_[_]"));
      result.is_optional = is_optional;
      TRY(add_operand(result, TRY(parse_conditional_expression())));
      return expect_symbol("]");
    }
    TRY(wrap_expression(result, Form::Select, symbol.offset, TRY(parse_identifier("IDENTIFIER"))));
    result.is_optional = is_optional;
    if (is_optional || !is_next_token("(")) return {};
    result.is_method = true;
    return parse_arguments(result);
  }

  ParseStatus parse_arguments(Expression& call) {
    call.form = Form::Call;
    call.offset = tokens_[position_++].offset;
    if (!is_next_token(")")) {
      do {
        TRY(add_operand(call, TRY(parse_conditional_expression())));
      } while (consume_token(","));
    }
    TRY(expect_symbol(")"));
    return expand_macro(call, environment_);
  }

  ParseResult parse_aggregate(Form form, std::string_view closing_symbol) {
    Expression result{.form = form, .offset = tokens_[position_++].offset};
    while (!is_next_token(closing_symbol) && !(result.operands.empty() && consume_token(","))) {
      const bool is_optional = consume_token("?");
      TRY(add_operand(result, TRY(parse_conditional_expression())));
      if (form == Form::Map) {
        TRY(expect_symbol(":"));
        TRY(add_operand(result, TRY(parse_conditional_expression())));
      }
      result.operands.back().is_optional_entry = is_optional;
      if (!consume_token(",")) break;
    }
    TRY(expect_symbol(closing_symbol));
    return result;
  }

  ParseResult parse_primary_expression() {
    if (is_next_token("[")) return parse_aggregate(Form::List, "]");
    if (is_next_token("{")) return parse_aggregate(Form::Map, "}");
    if (consume_token("(")) {
      Expression inner = TRY(parse_conditional_expression());
      TRY(expect_symbol(")"));
      return inner;
    }
    Expression result{.offset = peek_token().offset};
    const bool is_negative = is_next_negative_number() && consume_token("-");
    const Token& token = peek_token();
    if (token.kind == Token::Kind::String || token.kind == Token::Kind::Bytes) {
      result.constant = Datum::make_view(
          token.text, token.kind == Token::Kind::String ? Kind::String : Kind::Bytes);
    } else if (token.kind >= Token::Kind::Int) {
      result.constant = TRY(parse_number_literal(token, is_negative));
    } else if (is_next_token("true") || is_next_token("false")) {
      result.constant = Datum::make_bool(is_next_token("true"));
    } else if (!is_next_token("null")) {
      consume_token(".");
      result.form = Form::Variable;
      result.name =
          TRY(parse_identifier("{'[', '{', '(', '.', '-', '!', 'true', 'false', 'null', NUM_FLOAT, "
                               "NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER}"));
      if (is_reserved_word(result.name))
        return make_syntax_error(result.offset, "reserved identifier: " + result.name);
      if (is_next_token("(")) TRY(parse_arguments(result));
      return result;
    }
    ++position_;
    return result;
  }

  Environment environment_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

std::expected<Expression, SourceError> parse_expression(std::string_view source,
                                                        Environment environment) {
  constexpr std::uint64_t kMaxCharacters = 100'000;
  if (const std::uint64_t size = Datum::make_view(source).get_cost_size(); size > kMaxCharacters) {
    return make_syntax_error(
        0, fmt::format("expression code point size exceeds limit: size: {}, limit {}", size,
                       kMaxCharacters));
  }
  return Parser(TRY(tokenize(source)), environment).parse_root();
}

}  // namespace crdsmith::cel
