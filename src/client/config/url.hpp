#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "client/config/connection.hpp"

namespace crdsmith::client {

// Percent-encodes all but letters, digits and -._~, so that `text` is one path segment or query
// value.
std::string escape_url_component(std::string_view text);

// Parses `url`, discarding its user, query and fragment. Returns `std::nullopt` unless it is an
// http or https URL.
std::optional<Endpoint> parse_endpoint(const std::string& url);

// Returns the decoded user name and password of `url`. Each is empty if `url` has none.
std::pair<std::string, std::string> parse_user_info(const std::string& url);

struct SplitUrl {
  Endpoint origin;     // Its `path_prefix` is empty.
  std::string target;  // The path and query.
};

// Resolves `reference` against the URL `base`. Returns `std::nullopt` unless the result is an http
// or https URL.
std::optional<SplitUrl> resolve_url(const std::string& base, const std::string& reference);

// Returns whether the list `no_proxy` matches `server`, with Go's NO_PROXY semantics. A loopback
// address always matches.
bool is_proxy_bypassed(const Endpoint& server, std::string_view no_proxy);

// Returns the proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY select for `server`, or an empty
// string.
std::string get_proxy_from_environment(const Endpoint& server);

}  // namespace crdsmith::client
