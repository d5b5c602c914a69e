#include <fmt/format.h>

#include <array>

#include "encoding/json/json.hpp"
#include "soak/preflight_fixtures.hpp"
#include "soak/schedule.hpp"

// The methods of `Schedule` that check the dry run's contract: if the dry run exits with 0, so does
// the real run, and a preflight failure leaves the cluster unchanged.
namespace crdsmith::testing::soak {
namespace {

constexpr std::size_t kMaxRequestBytes = 1'572'864;
constexpr std::size_t kFittingNoteBytes = 1'560'000;

}  // namespace

void Schedule::check_preflight_failures() {
  const ControlPlane& plane = cluster_.get_control_plane();
  const auto expect_refusal = [&](const std::string& obstacle,
                                  const std::vector<std::string>& flags = {}) {
    const StoredState before = check_stored_state();
    std::vector<std::string> dry_run = flags;
    dry_run.emplace_back("--dry-run");
    for (const std::vector<std::string>& arguments : {dry_run, flags}) {
      const int exit_code = run_crdsmith(arguments).code;
      if (exit_code != 1)
        report_violations({fmt::format("{} caused exit code {}, expected 1", obstacle, exit_code)});
    }
    const StoredState after = check_stored_state();
    if (after.crd["spec"] != before.crd["spec"] || after.objects != before.objects) {
      report_violations({"the refusal for " + obstacle + " changed the cluster"});
    }
    count_event("refusals for " + obstacle);
  };

  Random random = make_random_generator();
  if (random.draw_boolean_with_odds(3)) {
    constexpr std::array kResources = {"customresourcedefinitions/status", "widgets", "configmaps"};
    expect_refusal("a missing permission",
                   {"--as=" + create_restricted_user(
                                  plane, widgets_,
                                  kResources.at(random.pick_random_index(kResources.size())))});
  }
  if (random.draw_boolean_with_odds(12)) {
    // The object is within etcd's size limit until the new version's default is added.
    const std::size_t overhead =
        write_large_object(plane, widgets_, kFittingNoteBytes) - kFittingNoteBytes;
    write_large_object(plane, widgets_, kMaxRequestBytes - overhead - 400);
    expect_refusal("an object at etcd's limit");
    write_large_object(plane, widgets_, kFittingNoteBytes);
    has_large_object_ = true;
    count_event("schedules with an object near etcd's limit");
  }
  if (random.draw_boolean_with_odds(5)) {
    auto policy = install_mutating_policy(cluster_, widgets_, "op: 'remove', path: '/spec/note'");
    expect_refusal("a policy that drops a field");
    remove_mutating_policy(cluster_, widgets_, std::move(policy));
    mutating_policy_ = install_mutating_policy(
        cluster_, widgets_, "op: 'add', path: '/metadata/labels', value: {'policy': 'seen'}");
    count_event("schedules with a mutating policy");
  }
  if (random.draw_boolean_with_odds(2)) {
    user_flags_ = {"--as=" + create_restricted_user(plane, widgets_)};
    count_event("schedules with a restricted user");
  }
}

void Schedule::run_without_faults() {
  // An API server reconnects to a restarted webhook only after a delay.
  for (std::size_t server = 0; server < Cluster::kServerCount; ++server) {
    wait_until("the servers to recover", [&] {
      const client::Resource resource =
          widgets_.get_resource(widgets_.get_live_crd().get_working_version());
      return cluster_.send_request_once(server, {.path = resource.format_path()}).is_ok();
    });
  }
  {
    const std::jthread clients = start_clients();
    std::vector<std::string> flags = user_flags_;
    flags.emplace_back("--dry-run");
    const ProgramOutput dry_run = run_crdsmith(flags);
    if (dry_run.code != 0)
      report_violations({"the dry run without faults did not pass: " + dry_run.err});
    const ProgramOutput output = run_crdsmith(user_flags_);
    if (output.code != 0)
      report_violations({"the run did not finish, though its dry run passed: " + output.err});
  }
  report_violations(check_final_state(api_, check_stored_state()));
  if (has_large_object_) report_violations(check_large_object(widgets_, kFittingNoteBytes));
  while (dependents_.delete_second_owner()) {
  }
  report_violations(dependents_.find_violations());
  if (violations_.empty()) report_violations(dependents_.find_orphans());
}

}  // namespace crdsmith::testing::soak
