#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/network/tls.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {

// Returns a ConversionReview request for `objects` and `desired_api_version`, serialized as the API
// server serializes it.
std::string format_conversion_review(const std::vector<Value>& objects,
                                     std::string_view desired_api_version);

// Returns a Widget CRD in which spec.color of v1alpha1 is spec.paint.color in v1. Only v1 has
// spec.finish.
Value make_color_move_crd(const std::string& group, const std::string& storage = "v1alpha1");
std::string format_color_move_rules(const std::string& group);

class ControlPlane;
class Widgets;

// Deletes the CRD of `widgets` and waits until it is removed. Otherwise, the API server would retry
// listing its objects indefinitely after its webhook has stopped.
void delete_crd(const ControlPlane& plane, const Widgets& widgets);

// A `crdsmith serve` process on a free port, with its certificate mounted as the kubelet mounts a
// Secret.
class WebhookProcess {
 public:
  // Writes ca.crt, crd.json, rules.yaml, and tls.crt and tls.key with the common name "first".
  WebhookProcess(const Value& crd, const std::string& rules);
  // Starts `crdsmith serve` with `flags`. A restart reuses the port of the first start.
  void start_server(const std::vector<std::string>& flags = {});
  void kill_server() { program_.reset(); }
  // Returns the command, without the port and output flags that `start_server` adds.
  std::vector<std::string> build_command() const;

  const TemporaryDirectory& get_files() const { return files_; }
  std::string get_ca_file() const { return files_.get_path("ca.crt"); }
  // Atomically replaces the certificate with one whose common name is `name`.
  void rotate_certificate(const std::string& name) const;

  Program& get_program() { return *program_; }
  int get_port() const { return static_cast<int>(address_["port"].integer()); }
  const std::string& get_url() const { return address_["url"].text(); }
  // Returns `crd` with a spec.conversion that points at `path` of this server.
  Value add_conversion_webhook(Value crd, const std::string& path,
                               const std::vector<std::string>& review_versions) const;
  TlsClient connect_client(const std::string& identity = {}) const;
  std::string read_log() const;
  void wait_for_log(const std::string& text) const;

 private:
  TemporaryDirectory files_;
  std::unique_ptr<Program> program_;
  Value address_;
};

}  // namespace crdsmith::testing
