#include "k8s/formats/email.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/ip.hpp"
#include "k8s/release_changes.hpp"

// Each consume_ function removes one production of RFC 5322 from the start of `text`.
namespace crdsmith::formats {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_visible_character(char c) { return !is_ascii(c) || (c > ' ' && c <= '~'); }

void skip_whitespace(std::string_view& text) { consume_matching_prefix(text, is_blank); }

std::string_view consume_atom(std::string_view& text) {
  return consume_matching_prefix(text, [](char c) {
    return is_visible_character(c) && !std::string_view("()<>[]:;@\\,\"").contains(c);
  });
}

bool consume_dot_atom(std::string_view& text) {
  return std::ranges::none_of(split_text_with_empty_parts(consume_atom(text), '.'),
                              &std::string_view::empty);
}

// Does not modify `text` on failure.
bool consume_quoted_string(std::string_view& text) {
  for (std::size_t offset = 1; offset < text.size(); ++offset) {
    if (text[offset] == '"') {
      text.remove_prefix(offset + 1);
      return true;
    }
    if (text[offset] == '\\' && offset + 1 < text.size()) ++offset;
    if (!is_visible_character(text[offset]) && !is_blank(text[offset])) break;
  }
  return false;
}

// `text` starts after the opening "(".
std::optional<std::string> consume_comment(std::string_view& text) {
  std::string comment;
  for (std::size_t depth = 1; !text.empty(); text.remove_prefix(1)) {
    if (depth == 1 && consume_prefix(text, ")")) return comment;
    if (text.front() == '(') ++depth;
    if (text.front() == ')') --depth;
    if (text.front() == '\\' && text.size() > 1) text.remove_prefix(1);
    comment += text.front();
  }
  return std::nullopt;
}

bool consume_comments(std::string_view& text) {
  for (skip_whitespace(text); consume_prefix(text, "("); skip_whitespace(text)) {
    if (!consume_comment(text)) return false;
  }
  return true;
}

bool is_quoted_printable(std::string_view text) {
  const auto parts = split_text_with_empty_parts(text, '=');
  return std::ranges::all_of(text, is_ascii) &&
         std::all_of(parts.begin() + 1, parts.end(), [](std::string_view part) {
           return part.size() >= 2 && is_hex(part[0]) && is_hex(part[1]);
         });
}

// The encoding of an RFC 2047 encoded word, "=?charset?encoding?text?=".
enum class WordEncoding : std::uint8_t { None, Supported, Unsupported };

WordEncoding classify_encoded_word(std::string_view word) {
  const auto parts = split_text_with_empty_parts(word, '?');
  if (parts.size() != 5 || parts[0] != "=" || parts[1].empty() || parts[4] != "=") {
    return WordEncoding::None;
  }
  const std::string encoding = to_lowercase(parts[2]);
  if (encoding == "b" ? !decode_base64(parts[3])
                      : encoding != "q" || !is_quoted_printable(parts[3])) {
    return WordEncoding::None;
  }
  const std::string charset = to_lowercase(parts[1]);
  const bool is_known = charset == "utf-8" || charset == "iso-8859-1" || charset == "us-ascii";
  return is_known ? WordEncoding::Supported : WordEncoding::Unsupported;
}

bool consume_domain(std::string_view& text, k8s::KubernetesVersion kubernetes_version) {
  if (!k8s::has_change(kubernetes_version, k8s::Change::EmailDomainLiterals) ||
      !consume_prefix(text, "["))
    return consume_dot_atom(text);
  const auto ip = parse_ip(consume_matching_prefix(text, [](char c) { return c != ']'; }));
  return ip && !ip->has_zone && consume_prefix(text, "]");
}

bool consume_address(std::string_view& text, k8s::KubernetesVersion kubernetes_version) {
  skip_whitespace(text);
  const bool has_user = text.starts_with('"')
                            ? !text.starts_with("\"\"") && consume_quoted_string(text)
                            : consume_dot_atom(text);
  if (!has_user || !consume_prefix(text, "@")) return false;
  skip_whitespace(text);
  return consume_domain(text, kubernetes_version);
}

bool consume_display_name(std::string_view& text) {
  bool has_word = false;
  // Go allows comments only after a word that is not encoded.
  for (bool has_plain_word = false;; has_word = true) {
    if (has_plain_word && !consume_comments(text)) return false;
    skip_whitespace(text);
    WordEncoding encoded = WordEncoding::None;
    if (text.starts_with('"')) {
      if (!consume_quoted_string(text)) return has_word;
    } else {
      const std::string_view atom = consume_atom(text);
      encoded = classify_encoded_word(atom);
      if (atom.empty() || encoded == WordEncoding::Unsupported) return has_word;
    }
    has_plain_word |= encoded == WordEncoding::None;
  }
}

// Consumes the comment after an address without angle brackets, which Go uses as the display name.
bool consume_trailing_name(std::string_view& text) {
  skip_whitespace(text);
  if (!consume_prefix(text, "(")) return true;
  const auto comment = consume_comment(text);
  return comment &&
         std::ranges::none_of(split_nonempty_parts(replace_all(*comment, "\t", " "), ' '),
                              [](const auto& word) {
                                return classify_encoded_word(word) == WordEncoding::Unsupported;
                              });
}

enum class Groups : std::uint8_t { Allowed, Rejected };

bool consume_mailbox(std::string_view& text, Groups groups,
                     k8s::KubernetesVersion kubernetes_version) {
  if (std::string_view rest = text; consume_address(rest, kubernetes_version)) {
    text = rest;
    return consume_trailing_name(text);
  }
  skip_whitespace(text);
  if (!text.starts_with('<') && !consume_display_name(text)) return false;
  skip_whitespace(text);
  if (groups == Groups::Allowed && consume_prefix(text, ":")) {
    return consume_mailbox(text, Groups::Rejected, kubernetes_version) && consume_comments(text) &&
           consume_prefix(text, ";");
  }
  return consume_prefix(text, "<") && consume_address(text, kubernetes_version) &&
         consume_prefix(text, ">");
}

}  // namespace

bool is_email(std::string_view text, k8s::KubernetesVersion kubernetes_version) {
  return consume_mailbox(text, Groups::Allowed, kubernetes_version) && consume_comments(text) &&
         text.empty();
}

}  // namespace crdsmith::formats
