#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "base/error.hpp"
#include "base/time.hpp"
#include "client/config/connection.hpp"

namespace crdsmith::client {

struct Credentials {
  std::string authorization;  // The value of the Authorization header.
  std::string certificate;
  std::string key;
  Timestamp expiry = Timestamp::max();
};

// Caches a user's credentials and reloads them when they expire. Thread-safe.
class CredentialSource {
 public:
  using SharedCredentials = std::shared_ptr<const Credentials>;

  explicit CredentialSource(User user) : user_(std::move(user)) {}

  // Retries a failing credential plugin for kFirstLoginTimeout, or for the longer kRenewalTimeout
  // if the previous load succeeded.
  Result<SharedCredentials> get_credentials();

  // Removes `rejected` from the cache after a 401. Returns false if the credentials cannot be
  // renewed.
  bool invalidate_credentials(const SharedCredentials& rejected);

 private:
  bool needs_reload() const;
  Result<Credentials> load_credentials() const;

  const User user_;
  std::mutex mutex_;
  Result<SharedCredentials> current_;
  Clock::time_point error_expiry_;
  bool has_loaded_credentials_ = false;
};

}  // namespace crdsmith::client
