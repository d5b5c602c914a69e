#include "client/transport/curl_request.hpp"

#include <fmt/format.h>

#include "client/config/trust_store.hpp"
#include "client/transport/warning_header.hpp"

namespace crdsmith::client {
namespace {

constexpr long kConnectTimeoutSeconds = 30;

HttpResponse::TransportError classify_curl_code(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return HttpResponse::TransportError::None;
    case CURLE_OPERATION_TIMEDOUT:
      return HttpResponse::TransportError::Timeout;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_URL_MALFORMAT:
    case CURLE_WRITE_ERROR:
      return HttpResponse::TransportError::Permanent;
    default:
      return HttpResponse::TransportError::Network;
  }
}

}  // namespace

CurlRequest::CurlRequest(const Connection& connection, const HttpRequest& request)
    : credentials_(request.credentials) {
  set_option(CURLOPT_ERRORBUFFER, error_.data());
  set_option(CURLOPT_NOSIGNAL, 1L);
  set_option(CURLOPT_PIPEWAIT, 1L);
  set_option(CURLOPT_TCP_KEEPALIVE, 1L);
  set_option(CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  set_option(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  set_option(CURLOPT_FRESH_CONNECT, static_cast<long>(request.needs_new_connection));
  if (connection.compress) set_option(CURLOPT_ACCEPT_ENCODING, "gzip");
  set_address(connection, request);
  set_tls_options(connection);

  set_option(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (!request.body.empty()) {
    set_option(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set_option(CURLOPT_COPYPOSTFIELDS, request.body.c_str());
    append_curl_list_item(headers_, "Expect:");
  }
  for (const std::string& header : request.headers) append_curl_list_item(headers_, header);
  set_option(CURLOPT_HTTPHEADER, headers_.get());
}

void CurlRequest::set_address(const Connection& connection, const HttpRequest& request) {
  Endpoint url_endpoint = request.redirect_origin.value_or(connection.server);
  // libcurl verifies the certificate against the URL's host, so the URL has `tls_server_name` and
  // CURLOPT_CONNECT_TO has the address.
  if (const std::string& name = connection.tls_server_name;
      !name.empty() && url_endpoint.get_authority() == connection.server.get_authority()) {
    url_endpoint.host = name.contains(':') ? "[" + name + "]" : name;
    append_curl_list_item(connect_to_, "::" + connection.server.get_authority());
    append_curl_list_item(headers_, "Host: " + connection.server.get_authority());
    set_option(CURLOPT_CONNECT_TO, connect_to_.get());
  }
  set_option(CURLOPT_URL, (url_endpoint.get_url() + request.target).c_str());
  set_option(CURLOPT_PATH_AS_IS, 1L);
  // Go resolves host names through a SOCKS proxy, which is libcurl's scheme socks5h.
  std::string proxy = connection.proxy;
  if (proxy.starts_with("socks5:")) proxy.insert(proxy.find(':'), "h");
  set_option(CURLOPT_PROXY, proxy.c_str());
  set_option(CURLOPT_NOPROXY, "");
  set_option(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
}

void CurlRequest::set_tls_options(const Connection& connection) {
  if (!connection.proxy.empty())
    set_pem_option(CURLOPT_PROXY_CAINFO_BLOB, get_system_certificates());
  if (connection.skip_verification) {
    set_option(CURLOPT_SSL_VERIFYPEER, 0L);
    set_option(CURLOPT_SSL_VERIFYHOST, 0L);
  } else {
    set_option(CURLOPT_CAINFO, nullptr);
    set_option(CURLOPT_CAPATH, nullptr);
    const std::string& authority = connection.certificate_authority;
    set_pem_option(CURLOPT_CAINFO_BLOB, authority.empty() ? get_system_certificates() : authority);
  }
  set_pem_option(CURLOPT_SSLCERT_BLOB, credentials_->certificate);
  set_pem_option(CURLOPT_SSLKEY_BLOB, credentials_->key);
}

void CurlRequest::set_pem_option(CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  if (!pem.empty()) set_option(option, &blob);
}

void CurlRequest::append_curl_list_item(List& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

void CurlRequest::read_response_headers(HttpResponse& response) const {
  long code = 0;
  curl_off_t retry_seconds = 0;
  curl_easy_getinfo(get_handle(), CURLINFO_RESPONSE_CODE, &code);
  curl_easy_getinfo(get_handle(), CURLINFO_RETRY_AFTER, &retry_seconds);
  response.status_code = static_cast<int>(code);
  response.retry_after = std::chrono::seconds(retry_seconds);
  if (const char* date = find_response_header("Date")) {
    const time_t seconds = curl_getdate(date, nullptr);
    if (seconds > 0) response.date = Timestamp(std::chrono::seconds(seconds));
  }
  if (const char* location = find_response_header("Location")) response.location = location;
  for (std::size_t index = 0; const char* header = find_response_header("Warning", index);
       ++index) {
    response.warnings.append_range(parse_warning_header(header));
  }
}

const char* CurlRequest::find_response_header(const char* name, std::size_t index) const {
  curl_header* header = nullptr;
  const CURLHcode code = curl_easy_header(get_handle(), name, index, CURLH_HEADER, -1, &header);
  return code == CURLHE_OK ? header->value : nullptr;
}

void CurlRequest::read_transport_error(CURLcode code, HttpResponse& response) const {
  response.error = classify_curl_code(code);
  if (code == CURLE_OK) return;
  // The message of a proxy error may contain the proxy's URL, including its password.
  const std::string_view detail = error_.data();
  response.error_message =
      detail.empty() || detail.contains('@') ? curl_easy_strerror(code) : detail;
}

}  // namespace crdsmith::client
