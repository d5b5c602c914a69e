#include "http/certificate_store.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <ctime>
#include <system_error>
#include <utility>

#include "base/byte_encoding.hpp"
#include "base/file.hpp"

namespace crdsmith::http {
namespace {

std::unexpected<Error> make_file_error(const std::string& file, std::string_view role,
                                       std::string hint) {
  return make_bad_input_error(
      fmt::format("{}: cannot use it as {}: {}", file, role, take_tls_error()), std::move(hint));
}

void set_tls_policy(SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // A resumed session would bypass reloaded certificates.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context,
                      SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_read_ahead(context, 1);
  // Without this callback, OpenSSL would prompt on the terminal for the passphrase of an encrypted
  // key.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
}

}  // namespace

std::string take_tls_error() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::system_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return code != 0 && reason != nullptr ? reason : "";
}

Result<> CertificateStore::load_files() {
  attempted_digests_ = compute_digests();
  Context new_context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = new_context.get();
  if (context == nullptr) return make_incomplete_error("cannot set up TLS: " + take_tls_error());
  set_tls_policy(context);
  if (SSL_CTX_use_certificate_chain_file(context, files_.certificate.c_str()) != 1) {
    return make_file_error(files_.certificate, "the certificate",
                           "provide a PEM certificate, followed by its chain");
  }
  if (SSL_CTX_use_PrivateKey_file(context, files_.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return make_file_error(files_.key, "the key",
                           "provide the certificate's private key, as unencrypted PEM");
  }
  if (!files_.client_ca.empty()) {
    if (SSL_CTX_load_verify_file(context, files_.client_ca.c_str()) != 1) {
      return make_file_error(files_.client_ca, "the clients' CA", "provide PEM certificates");
    }
    // Health probes send no client certificate, so each request handler checks whether a
    // certificate is required.
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  }
  const std::scoped_lock lock(mutex_);
  context_ = std::move(new_context);
  return {};
}

bool CertificateStore::has_stable_change() {
  const std::vector<std::string> previous_digests =
      std::exchange(polled_digests_, compute_digests());
  return polled_digests_ == previous_digests && polled_digests_ != attempted_digests_;
}

CertificateStore::Context CertificateStore::get_context() const {
  const std::scoped_lock lock(mutex_);
  return context_;
}

Timestamp CertificateStore::get_expiry() const {
  std::tm not_after{};
  ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(get_context().get())), &not_after);
  return Timestamp(std::chrono::seconds(timegm(&not_after)));
}

std::vector<std::string> CertificateStore::compute_digests() const {
  std::vector<std::string> file_digests;
  for (const std::string& file : {files_.certificate, files_.key, files_.client_ca}) {
    if (!file.empty())
      file_digests.push_back(read_file(file).transform(compute_sha256).value_or(""));
  }
  return file_digests;
}

}  // namespace crdsmith::http
