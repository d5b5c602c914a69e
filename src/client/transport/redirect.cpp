#include "client/transport/redirect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "client/config/url.hpp"

namespace crdsmith::client {
namespace {

constexpr int kSeeOther = 303;
constexpr std::array kRedirectStatusCodes = {301, 302, kSeeOther, 307, 308};

bool has_same_origin(const Endpoint& left, const Endpoint& right) {
  return left.scheme == right.scheme &&
         to_lowercase(left.get_authority()) == to_lowercase(right.get_authority());
}

}  // namespace

bool is_redirect(const HttpResponse& response) {
  return std::ranges::contains(kRedirectStatusCodes, response.status_code) &&
         !response.location.empty();
}

Result<HttpRequest> build_redirected_request(HttpRequest request, const HttpResponse& response,
                                             const Endpoint& server) {
  const Endpoint source = request.redirect_origin.value_or(server);
  // The messages omit the Location header, whose query may contain a token.
  const auto make_redirect_error = [&](std::string_view problem) {
    return make_incomplete_error(fmt::format("{} answered {} with a redirect that {}",
                                             source.get_authority(), response.status_code, problem),
                                 "set the kubeconfig's server to the address of the API server");
  };
  auto destination = resolve_url(source.get_url() + request.target, response.location);
  if (!destination) return make_redirect_error("is not an http or https URL");
  if (source.scheme == "https" && destination->origin.scheme != "https") {
    return make_redirect_error("would disable TLS");
  }
  // client-go also changes the method of a write request to GET after HTTP 301 and 302, and then
  // reports the write as successful.
  if (response.status_code == kSeeOther && request.method != "GET") {
    return make_redirect_error(fmt::format("would turn a {} into a GET", request.method));
  }
  request.is_cross_origin |= !has_same_origin(destination->origin, server);
  if (request.is_cross_origin) {
    request.credentials = std::make_shared<const Credentials>();
    std::erase_if(request.headers, [](const std::string& header) {
      return header.starts_with("Authorization:") || header.starts_with("Impersonate-");
    });
  }
  request.redirect_origin = std::move(destination->origin);
  request.target = std::move(destination->target);
  return request;
}

}  // namespace crdsmith::client
