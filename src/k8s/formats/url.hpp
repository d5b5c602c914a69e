#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "k8s/kubernetes_version.hpp"

// URL parsing and error messages that match those of the Go release that builds the API server.
namespace crdsmith::formats {

// Each component is in canonical form, so equal URLs have equal members.
struct Url {
  std::string scheme;
  std::string opaque;               // The text after the scheme, if it is not a path.
  std::optional<std::string> user;  // Includes the password.
  std::string host;                 // The unescaped host, with the port.
  std::string path;                 // The escaped path.
  std::optional<std::string> query;
  std::string fragment;
  bool omits_host = false;  // True for "file:/a", false for "file:///a".

  // Returns the host without the port or the brackets of an IPv6 address.
  std::string_view get_hostname() const;
  std::string_view get_port() const;
  // Returns the query parameters, skipping malformed ones.
  std::map<std::string, std::vector<std::string>> parse_query() const;

  bool operator==(const Url&) const = default;
};

// Parses an absolute URL or an absolute path, in which '#' does not start a fragment.
Result<Url> parse_request_uri(std::string_view text,
                              k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
// Parses a URL that may be relative and may have a fragment.
Result<Url> parse_url(std::string_view text,
                      k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::formats
