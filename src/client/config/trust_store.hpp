#pragma once

#include <string>

namespace crdsmith::client {

// Returns the host's root certificates in PEM format, read from SSL_CERT_FILE or else the system
// bundle, and from every file in the directories of SSL_CERT_DIR. libcurl's default paths are fixed
// at build time, and libcurl reads only files with hashed names from a directory.
const std::string& get_system_certificates();

}  // namespace crdsmith::client
