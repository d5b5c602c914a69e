#pragma once

#include <cstdint>
#include <string_view>

namespace crdsmith::golang {

struct Token {
  // A Literal is a number or a rune. Any other character starts an Operator.
  enum class Kind : std::uint8_t { End, Semicolon, Identifier, Keyword, Literal, String, Operator };

  Kind kind = Kind::End;
  std::string_view text;  // Empty for End and for an inserted Semicolon.
};

// Splits Go source into tokens, skips comments and inserts semicolons. Copy the scanner for
// lookahead.
class Scanner {
 public:
  explicit Scanner(std::string_view source) : remaining_(source), previous_end_(source.begin()) {
    scan_token();
  }

  const Token& get_token() const { return token_; }
  // Returns the end of the last consumed token.
  const char* get_previous_end() const { return previous_end_; }
  bool is_at(Token::Kind kind) const { return token_.kind == kind; }
  bool is_at(std::string_view text) const { return token_.text == text; }
  bool is_at_opening_bracket() const { return is_at("(") || is_at("[") || is_at("{"); }

  // Returns the text of the consumed token.
  std::string_view consume_token();
  // Consumes the token only if it is `text`.
  bool consume_token(std::string_view text);
  // Consumes one token or, at an opening bracket, everything through the matching bracket. Returns
  // false if that bracket is missing.
  bool skip_token_tree();
  // Advances to the End token.
  void skip_remaining_tokens();

 private:
  void scan_token();

  std::string_view remaining_;  // The text after `token_`.
  const char* previous_end_;
  Token token_;
  bool is_semicolon_pending_ = false;  // Whether a line break after `token_` is a semicolon.
};

// Returns 0 if `text` does not start with a comment.
std::size_t get_comment_length(std::string_view text);

// Returns the comments, whitespace and semicolons at the start of `source`.
std::string_view get_leading_trivia(std::string_view source);

// Returns the identifier at the start of `text`.
std::string_view get_leading_identifier(std::string_view text);

bool is_keyword(std::string_view word);
// Returns whether `identifier` starts with an uppercase Unicode letter.
bool is_exported(std::string_view identifier);

}  // namespace crdsmith::golang
