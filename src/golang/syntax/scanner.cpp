#include "golang/syntax/scanner.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "golang/syntax/literals.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::golang {
namespace {

constexpr auto kSignificantInBrackets = [] {
  std::array<bool, 256> table{};
  for (const unsigned char c : std::string_view("(){}[]/\"'`")) table[c] = true;
  return table;
}();

constexpr bool is_identifier_character(char c) {
  return formats::is_alphanumeric(c) || c == '_' || !formats::is_ascii(c);
}

constexpr bool is_whitespace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_quote(char c) { return c == '"' || c == '\'' || c == '`'; }

std::size_t get_number_length(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
  std::size_t length = 1;
  while (length < text.size() &&
         (is_identifier_character(text[length]) || text[length] == '.' ||
          ((text[length] == '+' || text[length] == '-') && exponents.contains(text[length - 1]))))
    ++length;
  return length;
}

// Assignment operators cannot occur outside function bodies, so they are not recognized.
std::size_t get_operator_length(std::string_view text) {
  constexpr std::array<std::string_view, 11> kOperators = {"...", "<<", ">>", "&^", "&&", "||",
                                                           "<-",  "==", "!=", "<=", ">="};
  if (!std::string_view(".<>&|=!").contains(text.front())) return 1;
  for (const std::string_view symbol : kOperators) {
    if (text.starts_with(symbol)) return symbol.size();
  }
  return 1;
}

// `text` must not be empty, nor start with whitespace or a comment.
Token read_token(std::string_view text) {
  using enum Token::Kind;
  const char first = text.front();
  if (formats::is_digit(first) || (first == '.' && text.size() > 1 && formats::is_digit(text[1])))
    return {Literal, text.substr(0, get_number_length(text))};
  if (const std::string_view word = get_leading_identifier(text); !word.empty())
    return {is_keyword(word) ? Keyword : Identifier, word};
  if (const std::size_t length = is_quote(first) ? get_literal_length(text) : 0)
    return {first == '\'' ? Literal : String, text.substr(0, length)};
  return {first == ';' ? Semicolon : Operator, text.substr(0, get_operator_length(text))};
}

}  // namespace

std::string_view Scanner::consume_token() {
  const std::string_view text = token_.text;
  if (!text.empty()) previous_end_ = text.end();
  scan_token();
  return text;
}

bool Scanner::consume_token(std::string_view text) {
  if (!is_at(text)) return false;
  consume_token();
  return true;
}

// Function bodies account for most of a file's size, so only brackets, literals and comments are
// recognized.
bool Scanner::skip_token_tree() {
  if (!is_at_opening_bracket()) {
    consume_token();
    return true;
  }
  const std::string_view text = remaining_;
  std::size_t depth = 1;
  std::size_t offset = 0;
  while (depth > 0 && offset < text.size()) {
    const char c = text[offset];
    if (!kSignificantInBrackets[static_cast<unsigned char>(c)]) {
      ++offset;
    } else if (c == '/') {
      offset += std::max<std::size_t>(1, get_comment_length(text.substr(offset)));
    } else if (is_quote(c)) {
      offset += std::max<std::size_t>(1, get_literal_length(text.substr(offset)));
    } else {
      depth = c == '(' || c == '[' || c == '{' ? depth + 1 : depth - 1;
      ++offset;
    }
  }
  remaining_.remove_prefix(offset);
  previous_end_ = remaining_.begin();
  is_semicolon_pending_ = true;
  scan_token();
  return depth == 0;
}

void Scanner::skip_remaining_tokens() {
  remaining_.remove_prefix(remaining_.size());
  is_semicolon_pending_ = false;
  scan_token();
}

void Scanner::scan_token() {
  using enum Token::Kind;
  while (!remaining_.empty()) {
    const std::size_t length =
        is_whitespace(remaining_.front()) ? 1 : get_comment_length(remaining_);
    if (length == 0) {
      token_ = read_token(remaining_);
      remaining_.remove_prefix(token_.text.size());
      // The keywords that end a statement cannot occur outside function bodies.
      is_semicolon_pending_ = is_at(Identifier) || is_at(Literal) || is_at(String) || is_at(")") ||
                              is_at("]") || is_at("}");
      return;
    }
    if (is_semicolon_pending_ && remaining_.substr(0, length).contains('\n')) break;
    remaining_.remove_prefix(length);
  }
  token_ = {is_semicolon_pending_ ? Semicolon : End, remaining_.substr(0, 0)};
  is_semicolon_pending_ = false;
}

std::size_t get_comment_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*")) return 0;
  const std::size_t terminator = text.find("*/", 2);
  return terminator == std::string_view::npos ? text.size() : terminator + 2;
}

std::string_view get_leading_trivia(std::string_view source) {
  std::size_t offset = 0;
  while (offset < source.size()) {
    const bool is_blank = is_whitespace(source[offset]) || source[offset] == ';';
    const std::size_t length = is_blank ? 1 : get_comment_length(source.substr(offset));
    if (length == 0) break;
    offset += length;
  }
  return source.substr(0, offset);
}

std::string_view get_leading_identifier(std::string_view text) {
  return formats::consume_matching_prefix(text, [](char c) { return is_identifier_character(c); });
}

bool is_keyword(std::string_view word) {
  static constexpr auto kKeywords = std::to_array<std::string_view>(
      {"break",  "case",        "chan", "const",   "continue", "default", "defer",
       "else",   "fallthrough", "for",  "func",    "go",       "goto",    "if",
       "import", "interface",   "map",  "package", "range",    "return",  "select",
       "struct", "switch",      "type", "var"});
  return !word.empty() && formats::is_lower(word.front()) && std::ranges::contains(kKeywords, word);
}

bool is_exported(std::string_view identifier) {
  if (identifier.empty()) return false;
  if (formats::is_ascii(identifier.front())) return formats::is_upper(identifier.front());
  static const RE2 kUppercasePrefix(R"(^\p{Lu})");
  return RE2::PartialMatch(identifier, kUppercasePrefix);
}

}  // namespace crdsmith::golang
