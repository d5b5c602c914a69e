#include "client/config/trust_store.hpp"

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "base/text.hpp"
#include "client/config/config_file.hpp"

namespace crdsmith::client {
namespace {

std::vector<std::string> list_certificate_files() {
  std::vector<std::string> files;
  for (const std::string& bundle : std::vector<std::string>{
           get_environment_variable("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (files.empty() && !is_missing_file(bundle)) files.push_back(bundle);
  }
  for (const std::string& directory :
       split_nonempty_parts(get_environment_variable("SSL_CERT_DIR"), ':')) {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
      if (entry.is_regular_file(error)) files.push_back(entry.path());
    }
  }
  return files;
}

// Appends only the certificates of `text`, because a directory may also contain private keys.
void append_certificates(std::string_view text, std::string& certificates) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  for (std::size_t begin = text.find(kBegin); begin != std::string_view::npos;) {
    const std::size_t end = text.find(kEnd, begin);
    if (end == std::string_view::npos) return;
    certificates.append(text.substr(begin, end + kEnd.size() - begin)).push_back('\n');
    begin = text.find(kBegin, end);
  }
}

}  // namespace

const std::string& get_system_certificates() {
  static const std::string kCertificates = [] {
    std::string certificates;
    for (const std::string& file : list_certificate_files()) {
      append_certificates(read_file(file).value_or(""), certificates);
    }
    return certificates;
  }();
  return kCertificates;
}

}  // namespace crdsmith::client
