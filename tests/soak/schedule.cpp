#include "soak/schedule.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"
#include "soak/naive_migration.hpp"

namespace crdsmith::testing::soak {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFaultKindCount = 10;
constexpr std::size_t kMaxLoggedBytes = 20000;
constexpr std::size_t kMaxFaultyRunCount = 5;

bool is_write(const ServerRequest& request) {
  return request.method != "GET" && !request.target.contains("dryRun");
}

bool is_crd_request(const ServerRequest& request) {
  return request.target.contains("/customresourcedefinitions");
}

std::optional<std::size_t> parse_object_index(std::string_view target) {
  constexpr std::string_view kObjectPrefix = "/widgets/w";
  const std::size_t position = target.find(kObjectPrefix);
  if (position == std::string_view::npos) return std::nullopt;
  target.remove_prefix(position + kObjectPrefix.size());
  return parse_number<std::size_t>(target.substr(0, target.find('?')));
}

// Reduces the page size in `target`. Otherwise, the test's short lists would never use a continue
// token, which expires on etcd compaction.
void reduce_page_size(std::string& target) {
  const std::size_t position = target.find("limit=");
  if (position != std::string::npos)
    target.replace(position, target.find('&', position) - position, "limit=5");
}

std::string format_bearer_token(int token) { return fmt::format("Bearer token-{}", token); }

}  // namespace

Schedule::Schedule(Cluster& cluster, std::uint32_t seed, std::vector<std::string> flags)
    : cluster_(cluster),
      api_{fmt::format("s{}.example.com", seed),
           static_cast<Scenario>(seed % kScenarioNames.size())},
      widgets_(cluster.get_control_plane(), api_.group),
      flags_(std::move(flags)),
      clients_(cluster, api_, history_, [this](const std::string& line) { log_line(line); }),
      dependents_(cluster.get_control_plane(), widgets_),
      seeds_(seed),
      proxy_(cluster.get_control_plane(),
             [this](const ServerRequest& request) { return handle_request(request); }) {
  files_.write_file("crd.json", to_json(api_.build_crd({kNew})));
  files_.write_file("rules.yaml", api_.format_rules());
  files_.write_file(
      "kubeconfig",
      fmt::format(R"(apiVersion: v1
kind: Config
current-context: soak
contexts: [{{name: soak, context: {{cluster: soak, user: soak}}}}]
clusters: [{{name: soak, cluster: {{server: "https://127.0.0.1:{}", certificate-authority: {}}}}}]
users: [{{name: soak, user: {{tokenFile: token}}}}]
)",
                  proxy_.get_port(), cluster.get_control_plane().get_files().get_path("ca.crt")));
  renew_token();
  install_api();
}

// Thread scheduling is nondeterministic, so a seed determines the random choices but not the
// requests that they apply to.
Random Schedule::make_random_generator() {
  const std::scoped_lock lock(mutex_);
  return Random(static_cast<std::uint32_t>(seeds_.pick_random_index(UINT32_MAX)));
}

Value Schedule::build_old_release() const {
  if (api_.scenario != Scenario::WebhookRemoved || !webhook_) return api_.build_crd({kOld});
  Value crd = api_.build_crd({kOld, kNew});
  crd.ensure("spec").ensure("conversion") = from_yaml(fmt::format(
      "{{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], "
      "clientConfig: {{url: '{}', caBundle: {}}}}}}}",
      webhook_->get_url(), encode_base64(value_or_throw(read_file(webhook_->get_ca_file())))));
  return crd;
}

void Schedule::install_api() {
  Random random = make_random_generator();
  if (api_.has_webhook())
    webhook_.emplace(api_.build_crd({kOld, kNew}), api_.format_rules()).start_server();
  widgets_.install_crd(build_old_release());
  clients_.create_objects(random);
  dependents_.create_objects();
  // No fault is injected during the first CRD writes, because otherwise most runs would end before
  // their last stages.
  fault_free_crd_write_count_ = static_cast<int>(random.pick_random_index(8));
  has_short_pages_ = random.draw_boolean_with_odds(3);
  mean_fault_interval_ = std::size_t{6} << random.pick_random_index(3);
  if (random.draw_boolean_with_odds(2)) {
    admission_.emplace(
        cluster_.get_control_plane(), widgets_, "Validating",
        [this](const Value& request) { return handle_admission_review(request); }, 10);
  }
}

std::jthread Schedule::start_clients() {
  has_clients_ = true;
  return std::jthread([this](const std::stop_token& stop) {
    for (Random random = make_random_generator(); !stop.stop_requested();) {
      clients_.write_random_change(random.pick_random_index(WriteHistory::kObjectCount), random);
      std::this_thread::sleep_for(Duration(random.pick_random_index(3000)));
    }
  });
}

ProgramOutput Schedule::run_crdsmith(const std::vector<std::string>& flags) {
  std::vector<std::string> command = {kCrdsmith,
                                      "upgrade",
                                      "--dependents=configmaps",
                                      "--kubeconfig=" + files_.get_path("kubeconfig"),
                                      "--backup=" + files_.get_path("backup.json"),
                                      "-f",
                                      files_.get_path("crd.json")};
  if (api_.moves_fields()) command.push_back("--rules=" + files_.get_path("rules.yaml"));
  if (api_.scenario == Scenario::WebhookAdded && webhook_) {
    command.append_range(std::vector<std::string>{"--webhook-url", webhook_->get_url(),
                                                  "--webhook-ca", webhook_->get_ca_file()});
  }
  command.append_range(flags_);
  command.append_range(flags);
  log_line("crdsmith starts");
  count_event("runs of crdsmith");
  std::unique_lock lock(program_mutex_);
  Program program(command);
  program_ = program.get_pid();
  lock.unlock();
  // WNOWAIT keeps the process ID reserved until `wait_for_exit` reaps the process.
  siginfo_t ended{};
  waitid(P_PID, static_cast<id_t>(program.get_pid()), &ended, WEXITED | WNOWAIT);
  lock.lock();
  program_ = 0;
  ProgramOutput output = program.wait_for_exit();
  log_line(fmt::format("crdsmith exits with {}:\n{}{}", output.code, output.out, output.err));
  return output;
}

void Schedule::run_with_faults() {
  const std::jthread clients = start_clients();
  has_faults_ = true;
  for (std::size_t runs = 1 + make_random_generator().pick_random_index(kMaxFaultyRunCount);
       runs > 0; --runs) {
    const int installer_write_count = installer_write_count_;
    const Value spec = check_stored_state().crd["spec"];
    const int code = run_crdsmith(user_flags_).code;
    if (check_stored_state().crd["spec"] != spec && code == 1 &&
        installer_write_count == installer_write_count_) {
      report_violations({"a refusal left the CRD changed"});
    }
    report_violations(dependents_.find_violations());
    clear_faults();
    if (code > 3 && code != 128 + SIGKILL)
      report_violations({fmt::format("crdsmith ended with {}", code)});
    if (code != 0) continue;
    count_event("upgrades that ended in spite of faults");
    break;
  }
  has_faults_ = false;
  clear_faults();
}

void Schedule::run_naive_migration() {
  has_clients_ = true;
  client::HttpApiClient client(cluster_.get_control_plane().make_connection(proxy_.get_port()));
  migrate_objects_naively(client, api_);
  check_stored_state();
}

ServerResponse Schedule::handle_request(ServerRequest request) {
  Random random = make_random_generator();
  // Any other token is forwarded unchanged, and the API server rejects it.
  if (std::string& token = request.headers["authorization"]; token == format_bearer_token(token_)) {
    token = std::string("Bearer ") + ControlPlane::kAdminToken;
  }
  const bool changes_crd = is_write(request) && is_crd_request(request);
  if (changes_crd) --fault_free_crd_write_count_;
  const bool injects_fault = has_faults_ && fault_free_crd_write_count_ <= 0 &&
                             random.draw_boolean_with_odds(changes_crd ? 2 : mean_fault_interval_);
  const auto fault = static_cast<Fault>(random.pick_random_index(kFaultKindCount));
  const bool injects_before_request = random.draw_boolean_with_odds(2);
  const std::size_t server = random.pick_random_index(Cluster::kServerCount);

  if (has_short_pages_ && request.target.contains("/widgets")) reduce_page_size(request.target);
  if (has_clients_ && !is_crd_request(request)) inject_concurrent_client_write(request, random);
  if (injects_fault && injects_before_request) {
    if (auto injected_response = inject_fault(fault, random)) return *std::move(injected_response);
  }
  ServerResponse reply = forward_request(cluster_.get_transport(server), request);
  log_line(fmt::format(
      "crdsmith, server {}: {} {} {} -> {} {}", server, request.method, request.target,
      changes_crd || request.method == "PUT" ? request.body.substr(0, kMaxLoggedBytes) : "",
      reply.drops_connection ? 0 : reply.code, reply.code / 100 == 2 ? "" : reply.body));
  count_event("steps");
  if (changes_crd && random.draw_boolean_with_odds(3) && dependents_.delete_second_owner())
    count_event("second owners deleted");
  // These writes can reach the other API server before it has observed the CRD change.
  for (int i = 0; has_clients_ && changes_crd && i < 3; ++i)
    clients_.write_random_change(random.pick_random_index(WriteHistory::kObjectCount), random);
  if (injects_fault && !injects_before_request) {
    if (auto injected_response = inject_fault(fault, random)) reply = *std::move(injected_response);
  }
  if (is_write(request) || injects_fault) check_stored_state();
  return reply;
}

// Forces a client write between crdsmith's read and its write, which random timing would rarely
// produce.
void Schedule::inject_concurrent_client_write(const ServerRequest& request, Random& random) {
  if (!random.draw_boolean_with_odds(4)) return;
  clients_.write_random_change(parse_object_index(request.target)
                                   .value_or(random.pick_random_index(WriteHistory::kObjectCount)),
                               random);
}

std::optional<ServerResponse> Schedule::inject_fault(Fault fault, Random& random) {
  switch (fault) {
    case Fault::Kill: {
      const std::scoped_lock lock(program_mutex_);
      if (program_ != 0 && kill(program_, SIGKILL) == 0) count_event("fault: crdsmith killed");
      return ServerResponse{.drops_connection = true};
    }
    case Fault::DropConnection:
      count_event("fault: request or reply dropped");
      return ServerResponse{.drops_connection = true};
    case Fault::Overload:
      count_event("fault: 429");
      return ServerResponse{.code = client::ApiResponse::kTooManyRequests,
                            .body = "Too many requests"};
    case Fault::ServerError:
      count_event("fault: 500");
      return ServerResponse{.code = client::ApiResponse::kServerError,
                            .body = "etcdserver: leader changed"};
    case Fault::RestartServer:
      if (cluster_.restart_server(random.pick_random_index(Cluster::kServerCount)))
        count_event("fault: server restarted");
      break;
    case Fault::Compact:
      cluster_.get_control_plane().compact_etcd();
      count_event("fault: etcd compacted");
      break;
    case Fault::ExpireToken:
      ++token_;
      if (!random.draw_boolean_with_odds(4)) renew_token();
      count_event("fault: token expired");
      break;
    case Fault::StopWebhook:
      if (const std::scoped_lock lock(webhook_mutex_); webhook_ && !is_webhook_down_) {
        is_webhook_down_ = true;
        clients_.set_webhook_down(true);
        webhook_->kill_server();
        count_event("fault: webhook stopped");
      }
      break;
    case Fault::DenyAtAdmission:
      remaining_denial_count_ = 1 + static_cast<int>(random.pick_random_index(4));
      break;
    case Fault::ChangeCrd:
      change_crd(random);
      break;
  }
  return std::nullopt;
}

// Simulates another client that edits the CRD, reverts the storage version, or reinstalls the old
// release.
void Schedule::change_crd(Random& random) {
  const std::size_t server = random.pick_random_index(Cluster::kServerCount);
  client::ApiResponse read = cluster_.send_request_once(server, {.path = widgets_.get_crd_path()});
  if (!read.is_ok()) return;
  const schema::Crd live(read.body);
  Value& spec = read.body.ensure("spec");
  const bool converts = !api_.moves_fields() || live.has_conversion_webhook();
  const std::size_t choice = random.pick_random_index(3);
  if (choice == 0 && converts && live.is_served(kOld)) {
    for (Value& version : spec.ensure("versions").items()) {
      const bool stores = version["name"].text() == kOld;
      version.ensure("storage") = stores;
    }
  } else if (choice == 1 && api_.scenario != Scenario::WebhookAdded) {
    spec = build_old_release()["spec"];
  } else {
    spec.ensure("names")
        .ensure("categories")
        .append(fmt::format("c{}", random.pick_random_index(1000)));
  }
  ++installer_write_count_;
  const client::ApiResponse reply =
      cluster_.send_request_once(server, {.method = "PUT",
                                          .path = widgets_.get_crd_path(),
                                          .query = {{"fieldManager", "installer"}},
                                          .body = to_json(read.body)});
  log_line(fmt::format("installer: {} -> {}", to_json(read.body["spec"]), reply.status_code));
  if (reply.is_ok()) count_event("fault: CRD changed");
}

Value Schedule::handle_admission_review(const Value& request) {
  if (!has_faults_) return {};
  Random random = make_random_generator();
  // A write that is delayed here is committed after a concurrent CRD change, but was processed with
  // the previous CRD.
  if (random.draw_boolean_with_odds(12))
    std::this_thread::sleep_for(Duration(random.pick_random_index(1500)));
  if (remaining_denial_count_ <= 0) return {};
  --remaining_denial_count_;
  count_event("fault: denied at admission");
  return Value::map({{"allowed", false},
                     {"status", Value::map({{"code", client::ApiResponse::kForbidden},
                                            {"message", request["name"].text() + " is frozen"}})}});
}

void Schedule::renew_token() {
  const std::scoped_lock lock(mutex_);
  std::filesystem::rename(files_.write_file("next-token", fmt::format("token-{}", token_.load())),
                          files_.get_path("token"));
}

void Schedule::clear_faults() {
  renew_token();
  remaining_denial_count_ = 0;
  const std::scoped_lock lock(webhook_mutex_);
  if (!std::exchange(is_webhook_down_, false) || !webhook_) return;
  webhook_->start_server();
  clients_.set_webhook_down(false);
  log_line("the webhook is back");
}

StoredState Schedule::check_stored_state() {
  const WriteHistory::Checkpoint checkpoint = history_.get_checkpoint();
  auto objects = cluster_.get_control_plane().read_stored_objects(
      {"apiextensions.k8s.io/customresourcedefinitions/" + widgets_.get_crd_name(),
       api_.group + "/widgets/default/"});
  StoredState stored{objects.at(0).at(0), std::move(objects.at(1))};
  report_violations(soak::check_invariants(api_, stored, history_, checkpoint));
  count_event("checks of etcd");
  return stored;
}

void Schedule::log_line(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  const std::chrono::duration<double> elapsed = Clock::now() - start_;
  log_.push_back(fmt::format("{:8.3f} {}", elapsed.count(), line));
}

void Schedule::count_event(const std::string& event) {
  if (event.starts_with("fault")) log_line(event);
  const std::scoped_lock lock(mutex_);
  ++event_counts_[event];
}

// Records only the first failed check, because later checks would report the same violations.
void Schedule::report_violations(const std::vector<std::string>& violations) {
  {
    const std::scoped_lock lock(mutex_);
    if (!violations_.empty()) return;
    violations_ = violations;
  }
  for (const std::string& violation : violations) log_line("VIOLATION: " + violation);
}

EventCounts Schedule::get_event_counts() const {
  const std::scoped_lock lock(mutex_);
  EventCounts event_counts = event_counts_;
  event_counts["acknowledged writes of clients"] = clients_.get_acknowledged_count();
  return event_counts;
}

}  // namespace crdsmith::testing::soak
