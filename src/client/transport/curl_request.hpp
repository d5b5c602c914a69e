#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>

#include "client/transport/transport.hpp"

namespace crdsmith::client {

// Owns a libcurl easy handle for one request, and the memory that its options point to.
class CurlRequest {
 public:
  // `connection` must outlive this object.
  CurlRequest(const Connection& connection, const HttpRequest& request);
  CurlRequest(const CurlRequest&) = delete;
  CurlRequest& operator=(const CurlRequest&) = delete;
  ~CurlRequest() = default;

  CURL* get_handle() const { return handle_.get(); }

  // Both functions must be called on the thread that performs the transfer.
  void read_response_headers(HttpResponse& response) const;
  void read_transport_error(CURLcode code, HttpResponse& response) const;

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  template <class Argument>
  void set_option(CURLoption option, Argument argument) {
    curl_easy_setopt(get_handle(), option, argument);
  }
  void set_pem_option(CURLoption option, const std::string& pem);
  void set_address(const Connection& connection, const HttpRequest& request);
  void set_tls_options(const Connection& connection);
  // Returns the value of occurrence `index` of the header `name`, or null.
  const char* find_response_header(const char* name, std::size_t index = 0) const;
  static void append_curl_list_item(List& list, const std::string& line);

  CredentialSource::SharedCredentials credentials_;
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace crdsmith::client
