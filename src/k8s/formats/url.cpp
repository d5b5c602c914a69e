#include "k8s/formats/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "k8s/formats/characters.hpp"
#include "k8s/formats/ip.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::formats {
namespace {

constexpr auto kNotFound = std::string_view::npos;

// The characters that need no escaping in each component, besides letters, digits and "-_.~".
constexpr std::string_view kHostCharacters = "!$&'()*+,;=:[]<>\"";
constexpr std::string_view kUserCharacters = "$&+,;=";
constexpr std::string_view kPathCharacters = "$&+,/:;=@";
constexpr std::string_view kFragmentCharacters = "$&+,/:;=?@!()*";

bool is_unescaped_character(char c, std::string_view allowed_characters) {
  return is_alphanumeric(c) || std::string_view("-_.~").contains(c) ||
         allowed_characters.contains(c);
}

std::string escape_component(std::string_view text, std::string_view allowed_characters) {
  std::string escaped;
  for (const char c : text) {
    if (is_unescaped_character(c, allowed_characters)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

enum class Part : std::uint8_t { Host, Zone, Other };

bool is_escape_allowed(char c, Part part) {
  if (part == Part::Other || c == '%') return true;
  return part == Part::Host ? !is_ascii(c) : c == ' ' || is_unescaped_character(c, kHostCharacters);
}

Result<std::string> unescape_component(std::string_view text, Part part = Part::Other) {
  std::string unescaped;
  for (; !text.empty(); text.remove_prefix(text.front() == '%' ? 3 : 1)) {
    char c = text.front();
    if (c == '%') {
      const auto code = parse_number<std::uint8_t>(text.substr(1, 2), 16);
      c = static_cast<char>(code.value_or(0));
      if (text.size() < 3 || !code || !is_escape_allowed(c, part)) {
        return make_bad_input_error("invalid URL escape " + quote_go_string(text.substr(0, 3)));
      }
    } else if (part != Part::Other && is_ascii(c) && !is_unescaped_character(c, kHostCharacters)) {
      return make_bad_input_error(
          fmt::format("invalid character {} in host name", quote_go_string({&c, 1})));
    }
    unescaped += c;
  }
  return unescaped;
}

// Preserves the escaping of `text`, unless a character that requires escaping is unescaped.
Result<std::string> normalize_escaping(std::string_view text, std::string_view allowed_characters) {
  const std::string unescaped = TRY(unescape_component(text));
  const bool is_fully_escaped = std::ranges::all_of(text, [&](char c) {
    return is_unescaped_character(c, allowed_characters) || is_unescaped_character(c, "!'()*[]%");
  });
  return is_fully_escaped ? std::string(text) : escape_component(unescaped, allowed_characters);
}

bool is_port_suffix(std::string_view text) {
  return text.empty() || (consume_prefix(text, ":") && std::ranges::all_of(text, is_digit));
}

Result<std::string> parse_host(std::string_view text, std::string_view scheme,
                               k8s::KubernetesVersion kubernetes_version) {
  const bool is_strict = k8s::has_change(kubernetes_version, k8s::Change::StrictUrlHosts);
  const bool checks_literal = k8s::has_change(kubernetes_version, k8s::Change::UrlIpLiterals);
  const std::size_t open = checks_literal ? text.rfind('[') : text.starts_with('[') ? 0 : kNotFound;
  const std::size_t close = text.rfind(']');
  if (is_strict && open != kNotFound && open > 0) return make_bad_input_error("invalid IP-literal");
  if (open != kNotFound && close == kNotFound) return make_bad_input_error("missing ']' in host");
  const std::size_t colon =
      is_strict && (scheme == "http" || scheme == "https") ? text.find(':') : text.rfind(':');
  const std::string_view port =
      text.substr(open == kNotFound ? std::min(colon, text.size()) : close + 1);
  if (!is_port_suffix(port)) {
    return make_bad_input_error(fmt::format("invalid port {} after host", quote_go_string(port)));
  }
  if (open == kNotFound) return unescape_component(text, Part::Host);

  const std::string_view literal = text.substr(open + 1, close - open - 1);
  const std::size_t zone = std::min(literal.find("%25"), literal.size());
  std::string address = TRY(unescape_component(literal.substr(0, zone), Part::Host));
  address += TRY(unescape_component(literal.substr(zone), Part::Zone));
  if (checks_literal) {
    const auto ip = parse_ip(address);
    if (!ip) return make_bad_input_error("invalid host: " + ip.error().message);
    if (ip->width == 32) return make_bad_input_error("invalid IP-literal");
  }
  return fmt::format("[{}]{}", address, port);
}

Result<std::string> parse_userinfo(std::string_view text) {
  if (!std::ranges::all_of(text,
                           [](char c) { return is_unescaped_character(c, ":!$&'()*+,;=%@"); })) {
    return make_bad_input_error("net/url: invalid userinfo");
  }
  const auto [name, password] = split_text_at_first_separator(text, ':');
  std::string user = escape_component(TRY(unescape_component(name)), kUserCharacters);
  if (text.contains(':'))
    user += ":" + escape_component(TRY(unescape_component(password)), kUserCharacters);
  return user;
}

std::string consume_scheme(std::string_view& text) {
  std::string_view rest = text;
  const std::string_view scheme = consume_matching_prefix(
      rest, [](char c) { return is_alphanumeric(c) || c == '+' || c == '-' || c == '.'; });
  if (scheme.empty() || !is_letter(scheme.front()) || !consume_prefix(rest, ":")) return {};
  text = rest;
  return to_lowercase(scheme);
}

enum class Form : std::uint8_t { Request, Reference };

Result<Url> parse_url_components(std::string_view text, Form form,
                                 k8s::KubernetesVersion kubernetes_version) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
    return make_bad_input_error("net/url: invalid control character in URL");
  }
  if (text.empty() && form == Form::Request) return make_bad_input_error("empty url");
  if (text.starts_with(':')) return make_bad_input_error("missing protocol scheme");
  if (text == "*") return Url{.path = "*"};

  Url url{.scheme = consume_scheme(text)};
  auto [rest, query] = split_text_at_first_separator(text, '?');
  if (rest != text) url.query = query;
  if (!rest.starts_with('/')) {
    if (!url.scheme.empty()) {
      url.opaque = rest;
      return url;
    }
    if (form == Form::Request) return make_bad_input_error("invalid URI for request");
    if (split_text_at_first_separator(rest, '/').first.contains(':')) {
      return make_bad_input_error("first path segment in URL cannot contain colon");
    }
  }
  const bool may_have_host =
      !url.scheme.empty() || (form == Form::Reference && !rest.starts_with("///"));
  if (may_have_host && consume_prefix(rest, "//")) {
    const std::string_view authority =
        consume_matching_prefix(rest, [](char c) { return c != '/'; });
    const std::size_t offset = authority.rfind('@');
    url.host = TRY(parse_host(authority.substr(offset == kNotFound ? 0 : offset + 1), url.scheme,
                              kubernetes_version));
    if (offset != kNotFound) url.user = TRY(parse_userinfo(authority.substr(0, offset)));
  } else {
    url.omits_host = !url.scheme.empty();
  }
  url.path = TRY(normalize_escaping(rest, kPathCharacters));
  return url;
}

template <class T>
Result<T> add_url_to_error(std::string_view text, Result<T> result) {
  if (result) return result;
  return make_bad_input_error(
      fmt::format("parse {}: {}", quote_go_string(text), result.error().message));
}

}  // namespace

std::string_view Url::get_port() const {
  const std::string_view suffix =
      std::string_view(host).substr(std::min(host.rfind(':'), host.size()));
  return is_port_suffix(suffix) ? split_text_at_first_separator(suffix, ':').second : "";
}

std::string_view Url::get_hostname() const {
  std::string_view name = host;
  if (!get_port().empty() || name.ends_with(':')) name.remove_suffix(get_port().size() + 1);
  return name.starts_with('[') && name.ends_with(']') ? name.substr(1, name.size() - 2) : name;
}

std::map<std::string, std::vector<std::string>> Url::parse_query() const {
  std::map<std::string, std::vector<std::string>> found;
  const std::string spaced = replace_all(query.value_or(""), "+", " ");
  for (const std::string_view parameter : split_text_with_empty_parts(spaced, '&')) {
    if (parameter.empty() || parameter.contains(';')) continue;
    const auto name = unescape_component(split_text_at_first_separator(parameter, '=').first);
    const auto value = unescape_component(split_text_at_first_separator(parameter, '=').second);
    if (name && value) found[*name].push_back(*value);
  }
  return found;
}

Result<Url> parse_request_uri(std::string_view text, k8s::KubernetesVersion kubernetes_version) {
  return add_url_to_error(text, parse_url_components(text, Form::Request, kubernetes_version));
}

Result<Url> parse_url(std::string_view text, k8s::KubernetesVersion kubernetes_version) {
  const auto [front, fragment] = split_text_at_first_separator(text, '#');
  Url url = TRY(
      add_url_to_error(front, parse_url_components(front, Form::Reference, kubernetes_version)));
  url.fragment = TRY(add_url_to_error(text, normalize_escaping(fragment, kFragmentCharacters)));
  return url;
}

}  // namespace crdsmith::formats
