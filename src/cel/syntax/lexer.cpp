#include "cel/syntax/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/byte_encoding.hpp"
#include "base/error.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::cel {
namespace {

using formats::is_digit;
using formats::is_hex;

bool is_identifier_part(char c) { return c == '_' || formats::is_alphanumeric(c); }
bool is_quote(char c) { return c == '"' || c == '\''; }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  std::expected<Token, SourceError> read_token() {
    skip_whitespace();
    start_ = position_;
    if (position_ == source_.size()) return make_token(Token::Kind::End);
    if (is_digit(peek_character()) || (peek_character() == '.' && is_digit(peek_character(1))))
      return read_number();
    const bool is_bytes = consume_any_character("bB");
    const bool is_raw = consume_any_character("rR");
    if (is_quote(peek_character())) return read_quoted_literal(is_bytes, is_raw);
    skip_matching_characters(is_identifier_part);
    if (position_ > start_) return make_token(Token::Kind::Word);
    for (const std::string_view pair : {"==", "!=", "<=", ">=", "&&", "||"}) {
      if (consume_text(pair)) return make_token(Token::Kind::Symbol);
    }
    if (consume_any_character("<>[]{}().,-!?:+*/%")) return make_token(Token::Kind::Symbol);
    ++position_;
    skip_matching_characters([](char c) { return (c & 0xC0) == 0x80; });
    return make_unrecognized_token_error();
  }

 private:
  char peek_character(std::size_t ahead = 0) const {
    return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0';
  }
  bool consume_text(std::string_view text) {
    const bool is_next = source_.substr(position_).starts_with(text);
    position_ += is_next ? text.size() : 0;
    return is_next;
  }
  bool consume_any_character(std::string_view characters) {
    const bool is_next = characters.contains(peek_character());
    position_ += is_next ? 1 : 0;
    return is_next;
  }
  void skip_matching_characters(bool (*test)(char)) {
    while (position_ < source_.size() && test(peek_character())) ++position_;
  }
  Token make_token(Token::Kind kind) const {
    return {kind, start_, source_.substr(start_, position_ - start_)};
  }
  std::unexpected<SourceError> make_unrecognized_token_error() const {
    return std::unexpected(
        SourceError{start_, fmt::format("Syntax error: token recognition error at: '{}'",
                                        source_.substr(start_, position_ - start_))});
  }

  void skip_whitespace() {
    while (true) {
      if (consume_text("//")) skip_matching_characters([](char c) { return c != '\n'; });
      if (!consume_any_character(" \t\r\n\f")) return;
    }
  }

  Token read_number() {
    if (peek_character() == '0' && peek_character(1) == 'x' && is_hex(peek_character(2))) {
      position_ += 2;
      skip_matching_characters(is_hex);
    } else {
      skip_matching_characters(is_digit);
      const std::size_t whole_end = position_;
      if (is_digit(peek_character(1)) && consume_text(".")) skip_matching_characters(is_digit);
      const std::size_t sign = peek_character(1) == '+' || peek_character(1) == '-' ? 1 : 0;
      if (is_digit(peek_character(1 + sign)) && consume_any_character("eE")) {
        position_ += sign;
        skip_matching_characters(is_digit);
      }
      if (position_ > whole_end) return make_token(Token::Kind::Double);
    }
    Token whole = make_token(Token::Kind::Int);
    if (consume_any_character("uU")) whole.kind = Token::Kind::Uint;
    return whole;
  }

  // Reads the escape sequence after a backslash and appends its value to `text`.
  bool read_escape(bool is_bytes, std::string& text) {
    constexpr std::string_view kLetters = "abfnrtv\"'\\?`";
    constexpr std::string_view kEscapedCharacters = "\a\b\f\n\r\t\v\"'\\?`";
    const char letter = peek_character();
    if (consume_any_character(kLetters)) {
      text += kEscapedCharacters[kLetters.find(letter)];
      return true;
    }
    const bool is_octal = letter >= '0' && letter <= '3';
    if (!is_octal && !consume_any_character(is_bytes ? "xX" : "xXuU")) return false;
    const std::size_t digits = is_octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : 2;
    const auto code =
        parse_number<std::uint32_t>(source_.substr(position_, digits), is_octal ? 8 : 16);
    if (!code || position_ + digits > source_.size() || *code > 0x10FFFF ||
        (*code >= 0xD800 && *code < 0xE000))
      return false;
    position_ += digits;
    text += is_bytes ? std::string(1, static_cast<char>(*code)) : to_utf8(std::u32string(1, *code));
    return true;
  }

  std::expected<Token, SourceError> read_quoted_literal(bool is_bytes, bool is_raw) {
    const bool is_triple =
        peek_character(1) == peek_character() && peek_character(2) == peek_character();
    const std::string_view delimiter = source_.substr(position_, is_triple ? 3 : 1);
    position_ += delimiter.size();
    std::string text;
    while (!consume_text(delimiter)) {
      if (position_ == source_.size() ||
          (!is_triple && (peek_character() == '\n' || peek_character() == '\r')))
        return make_unrecognized_token_error();
      if (!is_raw && consume_text("\\")) {
        if (!read_escape(is_bytes, text)) return make_unrecognized_token_error();
      } else if (consume_text("\r\n") || consume_text("\r")) {
        text += '\n';
      } else {
        text += source_[position_++];
      }
    }
    return Token{is_bytes ? Token::Kind::Bytes : Token::Kind::String, start_,
                 Datum::make_bytes(text).get_text()};
  }

  std::string_view source_;
  std::size_t start_ = 0;
  std::size_t position_ = 0;
};

}  // namespace

std::expected<std::vector<Token>, SourceError> tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  while (tokens.empty() || tokens.back().kind != Token::Kind::End)
    tokens.push_back(TRY(lexer.read_token()));
  return tokens;
}

}  // namespace crdsmith::cel
