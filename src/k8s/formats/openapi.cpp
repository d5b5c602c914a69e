#include "k8s/formats/openapi.hpp"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include "base/byte_encoding.hpp"
#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/dates.hpp"
#include "k8s/formats/email.hpp"
#include "k8s/formats/ip.hpp"
#include "k8s/formats/names.hpp"
#include "k8s/formats/pattern.hpp"
#include "k8s/formats/url.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::formats {
namespace {

bool is_hex_digits(std::string_view text, std::size_t count) {
  return text.size() == count && std::ranges::all_of(text, is_hex);
}

bool is_hostname(std::string_view text) {
  // Lengths are checked separately, in bytes, which keeps the automaton small.
  static const Pattern kPattern = *Pattern::compile(
      R"(^(?:[0-9\pS\pL]-?[0-9\pS\pL]*|(?:[0-9\pS\pL](?:[-0-9\pS\pL]*[0-9\pS\pL])?\.)+\pL{2,})$)");
  return text.size() <= 255 &&
         std::ranges::all_of(split_text_with_empty_parts(text, '.'),
                             [](std::string_view label) { return label.size() <= 63; }) &&
         kPattern.has_match(text);
}

bool is_ipv4(std::string_view text) {
  const auto ip = parse_ip(text, LeadingZeros::Allowed);
  return ip && !ip->has_zone && text.contains('.');
}

bool is_ipv6(std::string_view text, k8s::KubernetesVersion kubernetes_version) {
  const auto ip = parse_ip(text, get_netip_leading_zeros(kubernetes_version));
  return ip && !ip->has_zone && ip->width == 128;
}

bool is_mac(std::string_view text, k8s::KubernetesVersion kubernetes_version) {
  const auto has_groups = [&](char separator, std::size_t digits) {
    const auto groups = split_text_with_empty_parts(text, separator);
    const std::size_t bytes = groups.size() * digits / 2;
    return (bytes == 6 || bytes == 8 || bytes == 20) &&
           std::ranges::all_of(groups, [&](auto group) { return is_hex_digits(group, digits); });
  };
  return has_groups(':', 2) || has_groups('-', 2) || has_groups('.', 4) ||
         (k8s::has_change(kubernetes_version, k8s::Change::MacWithoutSeparators) &&
          (is_hex_digits(text, 12) || is_hex_digits(text, 16) || is_hex_digits(text, 40)));
}

// A `version` of zero matches every version.
bool is_uuid(std::string_view text, char version) {
  std::string digits;
  for (const std::size_t count : {8, 4, 4, 4, 12}) {
    if (!digits.empty()) consume_prefix(text, "-");
    if (!is_hex_digits(text.substr(0, count), count)) return false;
    digits += text.substr(0, count);
    text.remove_prefix(count);
  }
  const bool has_variant = std::string_view("89abAB").contains(digits[16]);
  return text.empty() &&
         (version == 0 || (digits[12] == version && (version == '3' || has_variant)));
}

std::string remove_separators(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char c) { return is_space(c) || c == '-'; });
  return result;
}

bool is_isbn10(std::string_view text) {
  const std::string digits = remove_separators(text);
  if (digits.size() != 10 || !is_digits(digits.substr(0, digits.ends_with('X') ? 9 : 10))) {
    return false;
  }
  int sum = 0;
  for (int weight = 1; const char c : digits) sum += weight++ * (c == 'X' ? 10 : c - '0');
  return sum % 11 == 0;
}

bool is_isbn13(std::string_view text) {
  const std::string digits = remove_separators(text);
  if (digits.size() != 13 || !is_digits(digits)) return false;
  int sum = 0;
  for (int index = 0; const char c : digits) sum += (index++ % 2 == 0 ? 1 : 3) * (c - '0');
  return sum % 10 == 0;
}

bool is_credit_card(std::string_view text) {
  struct Issuer {
    std::string_view first;  // `first` and `last` bound the issuer's number prefixes.
    std::string_view last;
    std::size_t length;
  };
  constexpr Issuer kIssuers[] = {{"4", "4", 13},       {"4", "4", 16},       {"51", "55", 16},
                                 {"6011", "6011", 16}, {"65", "65", 16},     {"34", "34", 15},
                                 {"37", "37", 15},     {"300", "305", 14},   {"36", "36", 14},
                                 {"38", "38", 14},     {"2131", "2131", 15}, {"1800", "1800", 15},
                                 {"35", "35", 16}};
  std::string digits(text);
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  const bool is_issued = std::ranges::any_of(kIssuers, [&](const Issuer& issuer) {
    const std::string_view prefix = std::string_view(digits).substr(0, issuer.first.size());
    return digits.size() == issuer.length && prefix >= issuer.first && prefix <= issuer.last;
  });
  if (!is_issued) return false;
  // Computes the Luhn checksum.
  int sum = 0;
  for (std::size_t remaining_count = digits.size(); const char c : digits) {
    const int term = (c - '0') * (remaining_count-- % 2 == 0 ? 2 : 1);
    sum += term / 10 + term % 10;
  }
  return sum % 10 == 0;
}

bool is_ssn(std::string_view text) {
  static const Pattern kPattern = *Pattern::compile(R"(^\d{3}[- ]\d\d[- ]\d{4}$)");
  return kPattern.has_match(text);
}

bool is_hex_color(std::string_view text) {
  consume_prefix(text, "#");
  return is_hex_digits(text, 3) || is_hex_digits(text, 6);
}

bool is_rgb_color(std::string_view text) {
  if (!consume_prefix(text, "rgb(")) return false;
  for (const std::string_view end : {",", ",", ")"}) {
    consume_matching_prefix(text, is_space);
    const std::string_view digits = consume_matching_prefix(text, is_digit);
    consume_matching_prefix(text, is_space);
    const bool is_padded = digits.size() > 1 && digits.front() == '0';
    if (!parse_number<std::uint8_t>(digits) || is_padded || !consume_prefix(text, end))
      return false;
  }
  return text.empty();
}

// `extra_characters` are the last two characters of the base64 alphabet.
bool is_base64(std::string_view text, std::string_view extra_characters) {
  if (text.size() % 4 != 0) return false;
  consume_matching_prefix(
      text, [&](char c) { return is_alphanumeric(c) || extra_characters.contains(c); });
  return text.empty() || text == "=" || text == "==";
}

using Text = std::string_view;

bool is_request_uri(Text text, k8s::KubernetesVersion kubernetes_version) {
  return parse_request_uri(text, kubernetes_version).has_value();
}

template <auto check>
bool check_format_on_newest_version(Text text) {
  return check(text, k8s::kNewestVersion);
}

// The validation function of the format `name` in the releases that precede the change `end`.
struct EarlierFormat {
  std::string_view name;
  k8s::Change end;
  FormatCheck check = nullptr;
};

template <auto check, k8s::Change end>
constexpr EarlierFormat make_earlier_format(std::string_view name) {
  return {name, end,
          [](Text text) { return check(text, {k8s::get_first_version(end).minor - 1}); }};
}

// Elements with the same format name are sorted by release, in ascending order.
constexpr EarlierFormat kEarlierFormats[] = {
    make_earlier_format<is_email, k8s::Change::EmailDomainLiterals>("email"),
    make_earlier_format<is_ipv6, k8s::Change::FourDigitIpv6Groups>("ipv6"),
    {"k8slongname", k8s::Change::NameFormats},
    {"k8sshortname", k8s::Change::NameFormats},
    make_earlier_format<is_mac, k8s::Change::MacWithoutSeparators>("mac"),
    make_earlier_format<is_request_uri, k8s::Change::UrlIpLiterals>("uri"),
    make_earlier_format<is_request_uri, k8s::Change::StrictUrlHosts>("uri"),
};

constexpr std::pair<std::string_view, FormatCheck> kFormats[] = {
    {"bsonobjectid", [](Text text) { return is_hex_digits(text, 24); }},
    {"byte", [](Text text) { return !text.empty() && is_base64(text, "+/"); }},
    {"cidr", [](Text text) { return parse_cidr(text, LeadingZeros::Allowed).has_value(); }},
    {"creditcard", is_credit_card},
    {"date", [](Text text) { return parse_date(text).has_value(); }},
    {"datetime", is_date_time},
    {"duration", [](Text text) { return parse_duration_format(text).has_value(); }},
    {"email", check_format_on_newest_version<is_email>},
    {"hexcolor", is_hex_color},
    {"hostname", is_hostname},
    {"ipv4", is_ipv4},
    {"ipv6", check_format_on_newest_version<is_ipv6>},
    {"isbn", [](Text text) { return is_isbn10(text) || is_isbn13(text); }},
    {"isbn10", is_isbn10},
    {"isbn13", is_isbn13},
    {"k8slongname", [](Text text) { return validate_dns1123_subdomain(text).empty(); }},
    {"k8sshortname", [](Text text) { return validate_dns1123_label(text).empty(); }},
    {"mac", check_format_on_newest_version<is_mac>},
    {"password", [](Text) { return true; }},
    {"rgbcolor", is_rgb_color},
    {"ssn", is_ssn},
    {"uri", check_format_on_newest_version<is_request_uri>},
    {"uuid", [](Text text) { return is_uuid(text, 0); }},
    {"uuid3", [](Text text) { return is_uuid(text, '3'); }},
    {"uuid4", [](Text text) { return is_uuid(text, '4'); }},
    {"uuid5", [](Text text) { return is_uuid(text, '5'); }},
};

}  // namespace

FormatCheck find_string_format(std::string_view name, k8s::KubernetesVersion kubernetes_version) {
  const std::string normalized_name = replace_all(name, "-", "");
  for (const auto& [known, end, check] : kEarlierFormats) {
    if (known == normalized_name && !k8s::has_change(kubernetes_version, end)) return check;
  }
  for (const auto& [known, check] : kFormats) {
    if (known == normalized_name) return check;
  }
  return nullptr;
}

std::optional<std::string> parse_byte_format(std::string_view text,
                                             k8s::KubernetesVersion kubernetes_version) {
  std::string letters(text);
  std::erase_if(letters, [](char c) { return c == '\r' || c == '\n'; });
  if (!is_base64(letters,
                 k8s::has_change(kubernetes_version, k8s::Change::StandardBase64) ? "+/" : "-_"))
    return std::nullopt;
  std::ranges::replace(letters, '-', '+');
  std::ranges::replace(letters, '_', '/');
  return decode_base64(letters);
}

}  // namespace crdsmith::formats
