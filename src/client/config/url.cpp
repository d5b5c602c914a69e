#include "client/config/url.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>

namespace crdsmith::client {
namespace {

// Copies and frees a string that libcurl allocated.
std::string take_curl_string(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

// Owns a libcurl URL handle.
class CurlUrl {
 public:
  // A relative `url` is resolved against the current URL of the handle. Returns false if `url` is
  // invalid.
  bool set_url(const std::string& url) {
    return curl_url_set(handle_.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  }

  std::string get_part(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(handle_.get(), part, &text, flags);
    return take_curl_string(text);
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

// Returns the 4 or 16 bytes of the IP address `host`, or an empty string if `host` is not an IP
// address.
std::string parse_ip_address(std::string host) {
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  std::array<char, sizeof(in6_addr)> bytes{};
  if (inet_pton(AF_INET, host.c_str(), bytes.data()) == 1) return {bytes.data(), sizeof(in_addr)};
  if (inet_pton(AF_INET6, host.c_str(), bytes.data()) == 1) return {bytes.data(), bytes.size()};
  return {};
}

bool is_in_cidr(const std::string& address, const std::string& cidr) {
  const std::size_t slash = cidr.find('/');
  const std::string network = parse_ip_address(cidr.substr(0, slash));
  const auto bits = parse_number<std::size_t>(std::string_view(cidr).substr(slash + 1));
  if (address.empty() || address.size() != network.size() || !bits || *bits > address.size() * 8) {
    return false;
  }
  for (std::size_t bit = 0; bit < *bits; ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool matches_no_proxy_entry(const Endpoint& server, std::string entry) {
  const std::string host = to_lowercase(server.host);
  const std::string address = parse_ip_address(host);
  if (entry == "*") return true;
  if (entry.contains('/')) return is_in_cidr(address, entry);
  if (const std::size_t colon = entry.rfind(':');
      colon != std::string::npos && parse_ip_address(entry).empty()) {
    if (entry.substr(colon + 1) != server.port) return false;
    entry.resize(colon);
  }
  if (!address.empty()) return address == parse_ip_address(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  return entry.starts_with('.') ? host.ends_with(entry)
                                : host == entry || host.ends_with("." + entry);
}

std::string get_proxy_variable(const char* upper) {
  const std::string value = get_environment_variable(upper);
  return value.empty() ? get_environment_variable(to_lowercase(upper).c_str()) : value;
}

}  // namespace

std::string escape_url_component(std::string_view text) {
  if (text.empty()) return {};
  return take_curl_string(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

std::optional<Endpoint> parse_endpoint(const std::string& url) {
  auto parts = resolve_url(url, url);
  if (!parts) return std::nullopt;
  std::string& prefix = parts->origin.path_prefix;
  prefix = parts->target.substr(0, parts->target.find('?'));
  while (prefix.ends_with('/')) prefix.pop_back();
  return std::move(parts->origin);
}

std::pair<std::string, std::string> parse_user_info(const std::string& url) {
  CurlUrl parsed;
  if (!parsed.set_url(url)) return {};
  return {parsed.get_part(CURLUPART_USER, CURLU_URLDECODE),
          parsed.get_part(CURLUPART_PASSWORD, CURLU_URLDECODE)};
}

std::optional<SplitUrl> resolve_url(const std::string& base, const std::string& reference) {
  CurlUrl url;
  if (!url.set_url(base) || !url.set_url(reference)) return std::nullopt;
  Endpoint origin{url.get_part(CURLUPART_SCHEME), url.get_part(CURLUPART_HOST),
                  url.get_part(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
  if (origin.scheme != "https" && origin.scheme != "http") return std::nullopt;
  const std::string query = url.get_part(CURLUPART_QUERY);
  return SplitUrl{std::move(origin),
                  url.get_part(CURLUPART_PATH) + (query.empty() ? "" : "?" + query)};
}

bool is_proxy_bypassed(const Endpoint& server, std::string_view no_proxy) {
  if (server.host == "localhost") return true;
  return std::ranges::any_of(split_nonempty_parts("127.0.0.0/8,::1," + to_lowercase(no_proxy), ','),
                             [&](const std::string& entry) {
                               return matches_no_proxy_entry(server,
                                                             std::string(strip_whitespace(entry)));
                             });
}

// libcurl's built-in proxy selection would match NO_PROXY against tls-server-name, and would use
// ALL_PROXY.
std::string get_proxy_from_environment(const Endpoint& server) {
  if (is_proxy_bypassed(server, get_proxy_variable("NO_PROXY"))) return {};
  return get_proxy_variable(server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY");
}

}  // namespace crdsmith::client
