#pragma once

#include "client/transport/transport.hpp"

namespace crdsmith::client {

// Whether `response` has a redirect status and a Location header.
bool is_redirect(const HttpResponse& response);

// Returns the request for the redirect target in `response`, with the method and body of `request`.
// `server` is the API server. A request to another scheme, host or port has no credentials and no
// impersonation headers, nor has any later request in the redirect chain.
Result<HttpRequest> build_redirected_request(HttpRequest request, const HttpResponse& response,
                                             const Endpoint& server);

}  // namespace crdsmith::client
