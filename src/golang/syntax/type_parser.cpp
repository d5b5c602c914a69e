#include "golang/syntax/type_parser.hpp"

#include <utility>

#include "golang/syntax/literals.hpp"

namespace crdsmith::golang {
namespace {

using TokenKind = Token::Kind;

// Returns whether the token at `scanner` follows the last type of a field or parameter.
bool is_at_element_end(const Scanner& scanner) {
  return scanner.is_at(TokenKind::Semicolon) || scanner.is_at(TokenKind::End) ||
         scanner.is_at(",") || scanner.is_at(")") || scanner.is_at("]") || scanner.is_at("}");
}

}  // namespace

bool is_at_type_literal(const Scanner& scanner) {
  return scanner.is_at("[") || scanner.is_at("<-") || scanner.is_at(TokenKind::Keyword);
}

void TypeParser::report_unexpected_token() {
  if (!error_) error_ = get_token().text;
  skip_remaining_tokens();
}

void TypeParser::expect_token(std::string_view text) {
  if (!consume_token(text)) report_unexpected_token();
}

std::string_view TypeParser::expect_token(TokenKind kind) {
  if (!is_at(kind)) report_unexpected_token();
  return consume_token();
}

void TypeParser::expect_token_tree() {
  const std::string_view bracket = get_token().text;
  if (!skip_token_tree() && !error_) error_ = bracket;
}

void TypeParser::skip_list_element() {
  while (!is_at_element_end(*this)) expect_token_tree();
}

bool TypeParser::is_at_type() const {
  return is_at(TokenKind::Identifier) || is_at("*") || is_at("(") || is_at_type_literal(*this);
}

// Distinguishes `name T` and `name [N]T` from the types `T`, `pkg.T` and `T[U]`.
bool TypeParser::is_at_name_before_type() const {
  if (!is_at(TokenKind::Identifier)) return false;
  Scanner lookahead = *this;
  lookahead.consume_token();
  if (lookahead.is_at("[")) lookahead.skip_token_tree();
  return !is_at_element_end(lookahead) && !lookahead.is_at(".") &&
         !lookahead.is_at(TokenKind::String);
}

TypeExpr TypeParser::parse_type() {
  const char* start = get_token().text.begin();
  TypeExpr type;
  bool is_parenthesized = false;
  if (++depth_ > kMaxTypeDepth) {
    while (!is_at_element_end(*this) && !is_at(TokenKind::String)) expect_token_tree();
  } else if (is_at(TokenKind::Identifier)) {
    parse_type_name(type);
  } else if (consume_token("(")) {
    is_parenthesized = true;
    type = parse_type();
    expect_token(")");
  } else {
    parse_type_literal(type);
  }
  --depth_;
  if (!is_parenthesized) type.source = {start, std::max(start, get_previous_end())};
  return type;
}

void TypeParser::parse_type_name(TypeExpr& type) {
  type.kind = TypeExpr::Kind::Name;
  type.name = consume_token();
  if (consume_token("."))
    type.qualifier = std::exchange(type.name, expect_token(TokenKind::Identifier));
  if (consume_token("[")) parse_list(",", "]", [&] { type.operands.push_back(parse_type()); });
}

void TypeParser::parse_type_literal(TypeExpr& type) {
  using enum TypeExpr::Kind;
  if (consume_token("*")) {
    type.kind = Pointer;
    type.operands.push_back(parse_type());
  } else if (consume_token("[")) {
    type.kind = is_at("]") ? Slice : Array;
    const char* start = get_token().text.begin();
    skip_list_element();
    if (type.kind == Array) type.length = {start, std::max(start, get_previous_end())};
    expect_token("]");
    type.operands.push_back(parse_type());
  } else if (consume_token("map")) {
    type.kind = Map;
    expect_token("[");
    type.operands.push_back(parse_type());
    expect_token("]");
    type.operands.push_back(parse_type());
  } else if (consume_token("struct")) {
    type.kind = Struct;
    parse_struct_body(type);
  } else if (consume_token("interface")) {
    type.kind = Interface;
    parse_interface_body(type);
  } else if (consume_token("func")) {
    MethodDecl signature;
    parse_signature(signature);
  } else {
    const bool is_receive_only = consume_token("<-");
    expect_token("chan");
    if (!is_receive_only) consume_token("<-");
    parse_type();
  }
}

// A union, or a term with ~, has the kind Other.
TypeExpr TypeParser::parse_constraint() {
  const char* start = get_token().text.begin();
  bool is_type_set = consume_token("~");
  TypeExpr type = parse_type();
  while (consume_token("|")) {
    is_type_set = true;
    consume_token("~");
    parse_type();
  }
  if (is_type_set) return {.source = {start, get_previous_end()}};
  return type;
}

std::vector<std::string_view> TypeParser::parse_type_parameters() {
  std::vector<std::string_view> names;
  expect_token("[");
  parse_list(",", "]", [&] {
    names.push_back(expect_token(TokenKind::Identifier));
    if (!is_at(",")) parse_constraint();
  });
  return names;
}

std::vector<TypeExpr> TypeParser::parse_parameters() {
  std::vector<TypeExpr> types;
  std::size_t typed_count = 0;
  expect_token("(");
  parse_list(",", ")", [&] {
    const bool is_named = is_at_name_before_type();
    if (is_named) consume_token();
    const std::string_view ellipsis = is_at("...") ? consume_token() : std::string_view();
    types.push_back(parse_type());
    if (!ellipsis.empty()) types.back() = {.source = ellipsis};
    if (!is_named) return;
    // The preceding elements of `a, b T` were parameter names. Only the type's source range is
    // copied to them, because deep copies would grow exponentially with the nesting depth.
    for (; typed_count + 1 < types.size(); ++typed_count) {
      const TypeExpr& type = types.back();
      types[typed_count] = {.source = type.source};
    }
    typed_count = types.size();
  });
  return types;
}

void TypeParser::parse_signature(MethodDecl& method) {
  method.parameters = parse_parameters();
  if (is_at("(")) {
    method.results = parse_parameters();
  } else if (is_at_type()) {
    method.results.push_back(parse_type());
  }
}

void TypeParser::parse_struct_body(TypeExpr& type) {
  expect_token("{");
  CommentScanner comments(get_previous_end());
  parse_list(";", "}", [&] {
    Field field = parse_field();
    if (error_) return;
    CommentGroups groups = comments.get_preceding_comments(field.source);
    type.unattached_comments.append_range(groups.trailing);
    type.unattached_comments.append_range(groups.earlier);
    field.marker_comments = std::move(groups.block);
    field.marker_comments.append_range(groups.doc);
    field.doc = std::move(groups.doc);
    type.fields.push_back(std::move(field));
  });
  if (error_) return;
  const CommentGroups last = comments.get_preceding_comments({get_previous_end() - 1, 1});
  for (const Comments* group : {&last.trailing, &last.earlier, &last.block, &last.doc})
    type.unattached_comments.append_range(*group);
}

Field TypeParser::parse_field() {
  const char* start = get_token().text.begin();
  Field field;
  Scanner lookahead = *this;
  lookahead.consume_token();
  if (lookahead.is_at(",") || is_at_name_before_type()) {
    // The names of `A, B T` share a tag, and thus one property. A copy of the field for each name
    // would grow exponentially with the nesting depth.
    do {
      field.names.push_back(expect_token(TokenKind::Identifier));
      if (field.name.empty() || field.is_unexported()) field.name = field.names.back();
    } while (consume_token(","));
  } else {
    consume_token("*");
    if (!is_at(TokenKind::Identifier)) report_unexpected_token();
  }
  field.type = parse_type();
  if (is_at(TokenKind::String)) field.tag = unquote_string(consume_token()).value_or("");
  field.source = {start, std::max(start, get_previous_end())};
  return field;
}

void TypeParser::parse_interface_body(TypeExpr& type) {
  expect_token("{");
  parse_list(";", "}", [&] {
    Scanner lookahead = *this;
    lookahead.consume_token();
    if (is_at(TokenKind::Identifier) && lookahead.is_at("(")) {
      MethodDecl method{.name = consume_token()};
      parse_signature(method);
      type.methods.push_back(std::move(method));
    } else {
      Field embedded{.type = parse_constraint()};
      embedded.source = embedded.type.source;
      type.fields.push_back(std::move(embedded));
    }
  });
}

}  // namespace crdsmith::golang
