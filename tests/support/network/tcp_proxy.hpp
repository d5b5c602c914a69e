#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/file.hpp"
#include "base/time.hpp"

namespace crdsmith::testing {

// Returns a loopback port that has no listener.
int find_free_port();

// Forwards TCP connections to one loopback port.
class TcpProxy {
 public:
  struct Options {
    int target_port = 0;

    bool expects_http_connect = false;  // If true, each connection begins with an HTTP CONNECT.
  };

  explicit TcpProxy(Options options);
  TcpProxy(const TcpProxy&) = delete;
  TcpProxy& operator=(const TcpProxy&) = delete;
  ~TcpProxy();

  int get_port() const { return port_; }
  void set_delay(Duration one_way_delay) { delay_ = one_way_delay; }
  // Returns the concatenation of the CONNECT requests received so far.
  std::string get_connect_requests() const;

 private:
  void serve_connection(const FileDescriptor& client);
  void forward_bytes(int from, int to) const;

  const Options options_;
  FileDescriptor listener_;
  int port_;
  std::atomic<Duration> delay_;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  std::string connect_requests_;
  std::jthread acceptor_;
};

}  // namespace crdsmith::testing
