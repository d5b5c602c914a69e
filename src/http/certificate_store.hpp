#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

struct ssl_ctx_st;

namespace crdsmith::http {

// The paths of PEM files.
struct CertificateFiles {
  std::string certificate;  // The certificate, followed by its chain.
  std::string key;
  std::string client_ca;  // If empty, no client certificate is requested.
};

// The TLS context for new connections, loaded from files. It detects changes by content, so the
// files may be rewritten, renamed or replaced through a symbolic link.
class CertificateStore {
 public:
  using Context = std::shared_ptr<ssl_ctx_st>;

  explicit CertificateStore(CertificateFiles files) : files_(std::move(files)) {}

  // Loads the files. After an error, the previous context stays in use.
  Result<> load_files();
  // Returns whether the files differ from those last loaded or rejected, and are unchanged since
  // the previous call; a partially written chain can be valid PEM. Call this and `load_files` from
  // one thread.
  bool has_stable_change();

  Context get_context() const;
  Timestamp get_expiry() const;

 private:
  std::vector<std::string> compute_digests() const;

  const CertificateFiles files_;
  std::vector<std::string> attempted_digests_;
  std::vector<std::string> polled_digests_;
  mutable std::mutex mutex_;
  Context context_;
};

// Clears this thread's OpenSSL error queue, and returns the message of its first error.
std::string take_tls_error();

}  // namespace crdsmith::http
