#include "e2e/cluster_test.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>

#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"

namespace crdsmith::testing {
namespace {

std::string make_unique_group() {
  static int count = 0;
  return fmt::format("test{}.example.com", ++count);
}

}  // namespace

ClusterTest::ClusterTest(ControlPlane& plane)
    : plane_(plane), widgets_(plane, make_unique_group()) {}

ClusterTest::~ClusterTest() {
  try {
    for (const std::string& name :
         value_or_throw(rollout::list_crd_names(plane_.get_admin_client()))) {
      if (name.ends_with("." + widgets_.get_group())) {
        plane_.delete_stored_object("apiextensions.k8s.io/customresourcedefinitions/" + name);
      }
    }
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

ControlPlane& ClusterTest::get_shared_control_plane() {
  static ControlPlane plane;
  return plane;
}

std::vector<std::string> ClusterTest::build_command(std::vector<std::string> arguments,
                                                    int port) const {
  arguments.insert(arguments.begin(), {kCrdsmith, "--kubeconfig", plane_.write_kubeconfig(port)});
  return arguments;
}

ProgramOutput ClusterTest::run_command_until_killed(
    const std::vector<std::string>& arguments,
    const std::function<bool(const ServerRequest&)>& is_fatal) const {
  std::atomic<pid_t> process_id = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    ServerResponse reply = forward(request);
    if (is_fatal(request)) kill(process_id, SIGKILL);
    return reply;
  });
  Program program(build_command(arguments, proxy.get_port()));
  process_id = program.get_pid();
  return program.wait_for_exit();
}

ProgramOutput ClusterTest::run_migrate(std::vector<std::string> flags, int port) const {
  flags.insert(flags.begin(), {"migrate", widgets_.get_crd_name(), "--settle", "0"});
  return run_crdsmith(std::move(flags), port);
}

ProgramOutput ClusterTest::run_apply(const Value& crd, std::vector<std::string> flags,
                                     int port) const {
  flags.insert(flags.begin(), {"apply", "-f", save_document(crd)});
  return run_crdsmith(std::move(flags), port);
}

ProgramOutput ClusterTest::run_upgrade(const Value& crd, std::vector<std::string> flags,
                                       int port) const {
  flags.insert(flags.begin(), {"upgrade", "-f", save_document(crd), "--settle", "0"});
  return run_crdsmith(std::move(flags), port);
}

EnvironmentVariables ClusterTest::get_tool_environment() const {
  return {{"KUBECONFIG", plane_.write_kubeconfig()}, {"HOME", files_.get_path("home")}};
}

std::string ClusterTest::run_kubectl(std::vector<std::string> arguments,
                                     std::string_view input) const {
  arguments.insert(arguments.begin(), "kubectl");
  return run_program_or_throw(std::move(arguments), get_tool_environment(), input);
}

void ClusterTest::expect_refusal(
    const std::function<ProgramOutput(std::vector<std::string>)>& run_command,
    const std::string& text) const {
  const std::vector<std::string> before = get_resource_versions();
  EXPECT_THAT(run_command({"--dry-run"}), ExitsWithOutput(1, text));
  EXPECT_THAT(run_command({}), ExitsWithOutput(1, text));
  EXPECT_EQ(get_resource_versions(), before);
}

std::string ClusterTest::create_user(const std::string& rules) const {
  static int count = 0;
  const std::string user = fmt::format("bob{}", ++count);
  grant_rules(plane_, user, from_yaml(rules));
  return "--as=" + user;
}

std::string ClusterTest::save_document(const Value& document) const {
  const std::string json = to_json(document);
  return files_.write_file(fmt::format("{:x}.json", std::hash<std::string>()(json)), json);
}

void ClusterTest::switch_storage_after_callback(const std::vector<Version>& versions,
                                                const std::function<void()>& create_objects) const {
  widgets_.install_crd(widgets_.build_crd(versions, "v1alpha1"));
  create_objects();
  widgets_.install_crd(widgets_.build_crd(versions, "v1"));
}

void ClusterTest::switch_storage_with_objects(std::size_t objects) const {
  switch_storage_after_callback(both_versions_,
                                [&] { widgets_.apply_widgets("v1alpha1", objects); });
}

std::vector<std::string> ClusterTest::get_resource_versions() const {
  const schema::Crd crd = widgets_.get_live_crd();
  std::vector<std::string> all = {k8s::get_resource_version(crd.get_document())};
  const Value list = value_or_throw(plane_.get_admin_client().execute_request(
      {.path = widgets_.get_resource(crd.get_working_version()).format_path()}));
  for (const Value& object : list["items"].items())
    all.push_back(k8s::get_resource_version(object));
  return all;
}

Value& get_root_schema(Value& crd) {
  Value& version = crd.ensure("spec").ensure("versions").items().front();
  return version.ensure("schema").ensure("openAPIV3Schema");
}

bool is_object_write(const ServerRequest& request) {
  return request.method == "PUT" && !request.target.contains("dryRun");
}

}  // namespace crdsmith::testing
