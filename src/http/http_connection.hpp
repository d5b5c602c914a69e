#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "http/byte_stream.hpp"

namespace crdsmith::http {

inline constexpr std::uint32_t kMaxHeaderBytes = 16384;

struct RequestHead {
  std::string method;
  std::string path;  // The request path, without the query string.
};

struct HttpResponse {
  unsigned status_code = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::pair<std::string_view, std::string_view>
      extra_header;  // An optional extra header: name and value.
};

// HTTP/1.1 over a ByteStream. Only its source file includes Boost.Beast, which is slow to compile.
class HttpConnection {
 public:
  enum class ReadError : std::uint8_t { Closed, Malformed, HeadersTooLarge, TooLarge, NotAdmitted };

  HttpConnection(ByteStream& transport, std::size_t max_body_bytes);
  ~HttpConnection();

  // Returns whether bytes of the next request are already buffered.
  bool has_buffered_input() const;

  std::expected<RequestHead, ReadError> read_head();
  // Calls `admit` with the size of each received part of the body, and fails if it returns false.
  std::expected<std::string, ReadError> read_body(const std::function<bool(std::size_t)>& admit);

  // Returns whether the request was read completely and allows keep-alive.
  bool is_reusable() const;
  bool write_response(const HttpResponse& response, bool keep_alive);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace crdsmith::http
