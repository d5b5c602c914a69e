#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "soak/clients.hpp"
#include "soak/dependents.hpp"
#include "soak/inspection.hpp"
#include "support/cluster/admission_webhook.hpp"
#include "support/cluster/policies.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing::soak {

using EventCounts = std::map<std::string, std::size_t>;

// One upgrade of a dedicated API, with the clients and faults that its seed selects. crdsmith
// connects to the API servers through a proxy, which treats each request as a step.
class Schedule {
 public:
  // `flags` are passed to `crdsmith upgrade`.
  Schedule(Cluster& cluster, std::uint32_t seed, std::vector<std::string> flags = {});

  // Creates cluster state that must fail the preflight checks, verifies the failure, and removes
  // the state.
  void check_preflight_failures();
  // Runs crdsmith with injected faults, until it succeeds or a random number of runs is reached.
  void run_with_faults();
  // Performs a dry run and a real run, which must both succeed and complete the upgrade.
  void run_without_faults();
  void run_naive_migration();

  const Api& get_api() const { return api_; }
  // Call these methods only after the runs have finished.
  const std::vector<std::string>& get_violations() const { return violations_; }
  const std::vector<std::string>& get_log() const { return log_; }
  EventCounts get_event_counts() const;

 private:
  enum class Fault : std::uint8_t {
    Kill,
    DropConnection,
    Overload,
    ServerError,
    RestartServer,
    Compact,
    ExpireToken,
    StopWebhook,
    DenyAtAdmission,
    ChangeCrd,
  };

  Random make_random_generator();
  Value build_old_release() const;
  void install_api();
  std::jthread start_clients();
  ProgramOutput run_crdsmith(const std::vector<std::string>& flags);

  ServerResponse handle_request(ServerRequest request);
  void inject_concurrent_client_write(const ServerRequest& request, Random& random);
  // Returns the response that replaces the API server's response, or `std::nullopt` to forward that
  // response unchanged.
  std::optional<ServerResponse> inject_fault(Fault fault, Random& random);
  void change_crd(Random& random);
  Value handle_admission_review(const Value& request);
  void renew_token();
  void clear_faults();

  StoredState check_stored_state();
  void log_line(const std::string& line);
  void count_event(const std::string& event);
  void report_violations(const std::vector<std::string>& violations);

  Cluster& cluster_;
  const Api api_;
  const Widgets widgets_;
  const std::vector<std::string> flags_;
  const Clock::time_point start_ = Clock::now();
  TemporaryDirectory files_;
  WriteHistory history_;
  Clients clients_;
  DependentSet dependents_;
  std::vector<std::string> user_flags_;
  bool has_large_object_ = false;
  std::unique_ptr<AdmissionPolicy> mutating_policy_;
  std::atomic<int> installer_write_count_ = 0;

  mutable std::mutex mutex_;  // Guards the four members below.
  Random seeds_;
  std::vector<std::string> violations_;
  std::vector<std::string> log_;
  EventCounts event_counts_;

  std::mutex program_mutex_;
  pid_t program_ = 0;
  std::mutex webhook_mutex_;
  bool is_webhook_down_ = false;
  std::atomic<bool> has_clients_ = false;
  std::atomic<bool> has_faults_ = false;
  std::atomic<int> fault_free_crd_write_count_ = 0;
  std::size_t mean_fault_interval_ = 1;  // The mean number of steps per injected fault.
  bool has_short_pages_ = false;
  std::atomic<int> token_ = 0;
  std::atomic<int> remaining_denial_count_ = 0;
  std::optional<WebhookProcess> webhook_;
  std::optional<AdmissionWebhook> admission_;
  HttpServer proxy_;
};

}  // namespace crdsmith::testing::soak
