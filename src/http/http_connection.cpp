#include "http/http_connection.hpp"

#include <algorithm>
#include <array>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <optional>
#include <stdexcept>

namespace crdsmith::http {
namespace {

namespace asio = boost::asio;
namespace beast_http = boost::beast::http;
using BeastError = boost::system::error_code;
using ReadError = HttpConnection::ReadError;

constexpr std::size_t kRecordBytes = 16384;

std::unexpected<ReadError> to_read_error(const BeastError& error) {
  if (error == asio::error::connection_reset) return std::unexpected(ReadError::Closed);
  if (error == beast_http::error::body_limit) return std::unexpected(ReadError::TooLarge);
  if (error == beast_http::error::header_limit || error == beast_http::error::buffer_overflow) {
    return std::unexpected(ReadError::HeadersTooLarge);
  }
  return std::unexpected(ReadError::Malformed);
}

}  // namespace

// Adapts a ByteStream to Beast's SyncStream concept.
struct BeastStream {
  ByteStream& transport;

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, BeastError& error) {
    const asio::mutable_buffer buffer = *asio::buffer_sequence_begin(buffers);
    const std::size_t count = transport.read({static_cast<char*>(buffer.data()), buffer.size()});
    error = count > 0 ? BeastError() : asio::error::connection_reset;
    return count;
  }

  // Concatenates `buffers`, so that each header does not become a TLS record and a packet.
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, BeastError& error) {
    std::array<char, kRecordBytes> record;
    const std::size_t count = asio::buffer_copy(asio::buffer(record), buffers);
    error = transport.write({record.data(), count}) ? BeastError() : asio::error::connection_reset;
    return count;
  }

  // SyncStream requires these throwing overloads, which are never called.
  template <class Buffers>
  std::size_t read_some(const Buffers&) {
    throw std::logic_error("read_some");
  }
  template <class Buffers>
  std::size_t write_some(const Buffers&) {
    throw std::logic_error("write_some");
  }
};

struct HttpConnection::State {
  State(ByteStream& transport, std::size_t limit) : stream{transport}, max_body_bytes(limit) {}

  BeastStream stream;
  std::size_t max_body_bytes;
  boost::beast::flat_static_buffer<kMaxHeaderBytes + kRecordBytes> buffer;
  std::optional<beast_http::request_parser<beast_http::string_body>> parser;
};

HttpConnection::HttpConnection(ByteStream& transport, std::size_t max_body_bytes)
    : state_(std::make_unique<State>(transport, max_body_bytes)) {}

HttpConnection::~HttpConnection() = default;

bool HttpConnection::has_buffered_input() const { return state_->buffer.size() > 0; }

std::expected<RequestHead, ReadError> HttpConnection::read_head() {
  auto& parser = state_->parser.emplace();
  parser.header_limit(kMaxHeaderBytes);
  parser.body_limit(state_->max_body_bytes);
  BeastError error;
  beast_http::read_header(state_->stream, state_->buffer, parser, error);
  if (error) return to_read_error(error);
  const std::string_view target = parser.get().target();
  return RequestHead{parser.get().method_string(), std::string(target.substr(0, target.find('?')))};
}

std::expected<std::string, ReadError> HttpConnection::read_body(
    const std::function<bool(std::size_t)>& admit) {
  if (!state_->parser) return std::unexpected(ReadError::Malformed);
  auto& parser = *state_->parser;
  if (boost::beast::iequals(parser.get()[beast_http::field::expect], "100-continue") &&
      !state_->stream.transport.write("HTTP/1.1 100 Continue\r\n\r\n")) {
    return std::unexpected(ReadError::Closed);
  }
  std::string& body = parser.get().body();
  while (!parser.is_done()) {
    const std::size_t previous_size = body.size();
    BeastError error;
    beast_http::read_some(state_->stream, state_->buffer, parser, error);
    if (error) return to_read_error(error);
    if (!admit(body.size() - previous_size)) {
      std::string().swap(body);
      return std::unexpected(ReadError::NotAdmitted);
    }
  }
  return std::move(body);
}

bool HttpConnection::is_reusable() const {
  return state_->parser && state_->parser->is_done() && state_->parser->keep_alive();
}

bool HttpConnection::write_response(const HttpResponse& response, bool keep_alive) {
  beast_http::response<beast_http::span_body<const char>> message;
  message.result(response.status_code);
  message.keep_alive(keep_alive);
  message.set(beast_http::field::content_type, response.content_type);
  if (!response.extra_header.first.empty())
    message.set(response.extra_header.first, response.extra_header.second);
  message.content_length(response.body.size());
  if (!state_->parser || state_->parser->get().method() != beast_http::verb::head) {
    message.body() = {response.body.data(), response.body.size()};
  }
  BeastError error;
  beast_http::write(state_->stream, message, error);
  return !error;
}

}  // namespace crdsmith::http
