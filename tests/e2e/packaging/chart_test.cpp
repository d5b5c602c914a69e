#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <memory>
#include <set>

#include "e2e/cluster_test.hpp"
#include "support/cluster/dependent.hpp"
#include "support/cluster/pod.hpp"
#include "support/cluster/webhook_process.hpp"
#include "support/network/tcp_proxy.hpp"

namespace crdsmith::testing {
namespace {

constexpr const char* kCrds = "customresourcedefinitions";
constexpr const char* kCrdStatus = "customresourcedefinitions/status";

// Helm installs the chart, and waits while the test simulates the Job controller and the kubelet.
class Chart : public ClusterTest {
 protected:
  void SetUp() override {
    run_kubectl({"create", "-f", "-"}, fmt::format(R"(
apiVersion: v1
kind: Namespace
metadata: {{name: {0}, labels: {{pod-security.kubernetes.io/enforce: restricted}}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{name: default, namespace: {0}}}
)",
                                                   namespace_));
  }

  void start_helm(const std::string& values, const Value& crd, const std::string& rules = {}) {
    std::vector<std::string> arguments = {
        "helm",
        "upgrade",
        "--install",
        "shop",
        get_source_path("deploy/chart"),
        "--namespace",
        namespace_,
        "--set",
        fmt::format("crds.names={{{}}},backup.claimName=backups,jobs.settle=0s,{}",
                    widgets_.get_crd_name(), values),
        "--set-file",
        "crds.files.widgets=" + save_document(crd)};
    if (!rules.empty()) {
      arguments.push_back("--set-file=rules.files.widgets=" +
                          files_.write_file("rules.yaml", rules));
    }
    helm_ = std::make_unique<Program>(arguments, get_tool_environment());
  }

  std::string get_chart_object_path(const client::Resource& resource,
                                    const std::string& component) const {
    return resource.format_path(namespace_, "shop-crdsmith-" + component);
  }
  void patch_object(const std::string& path, const std::string& change) const {
    value_or_throw(
        plane_.get_admin_client().execute_request({.method = "PATCH",
                                                   .path = path,
                                                   .body = to_json(from_yaml(change)),
                                                   .content_type = client::kMergePatch}));
  }

  Value wait_for_job(const std::string& component) const {
    client::ApiResponse reply;
    wait_until("Helm to create the Job", [&] {
      reply = value_or_throw(plane_.get_admin_client().send_request(
          {.path = get_chart_object_path({"batch/v1", "jobs"}, component)}));
      return reply.is_ok() && reply.body["status"]["completionTime"].is_null();
    });
    return reply.body;
  }

  bool is_kubernetes_1_30() const { return plane_.get_minor_version() == 30; }

  void complete_hook_job(const std::string& component) {
    // Kubernetes 1.30 rejects the SuccessCriteriaMet condition, which 1.34 requires.
    const char* criteria =
        is_kubernetes_1_30() ? "" : "{type: SuccessCriteriaMet, status: 'True'},";
    patch_object(get_chart_object_path({"batch/v1", "jobs"}, component) + "/status",
                 fmt::format(R"(status:
  startTime: "2020-01-01T00:00:00Z"
  completionTime: "2020-01-01T00:00:00Z"
  conditions: [{} {{type: Complete, status: "True"}}])",
                             criteria));
    EXPECT_THAT(helm_->wait_for_exit(), ExitsWith(0));
  }

  bool is_authorized(const std::string& component, const std::string& verb,
                     const std::string& resource, const std::string& name) const {
    const std::vector<std::string> segments = split_nonempty_parts(resource, '/');
    const Value review = from_yaml(fmt::format(
        "spec: {{user: 'system:serviceaccount:{}:shop-crdsmith-{}', resourceAttributes: "
        "{{verb: {}, group: {}, resource: {}, subresource: '{}', name: '{}'}}}}",
        namespace_, component, verb,
        resource == "widgets" ? widgets_.get_group() : "apiextensions.k8s.io", segments[0],
        segments.size() > 1 ? segments[1] : "", name));
    return value_or_throw(plane_.get_admin_client().execute_request(
        {.method = "POST",
         .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
         .body = to_json(review)}))["status"]["allowed"]
        .is_true();
  }

  std::string get_role_path(const std::string& component) const {
    return client::Resource{"rbac.authorization.k8s.io/v1", "clusterroles"}.format_path(
        "", namespace_ + ":shop-crdsmith-" + component);
  }
  Value get_role_rules(const std::string& component) const {
    return value_or_throw(
        plane_.get_admin_client().execute_request({.path = get_role_path(component)}))["rules"];
  }

  // Revokes `verb` on `resource`, runs `pod`, and expects an authorization error.
  void expect_verb_required(const std::string& component, const Pod& pod, const std::string& verb,
                            const std::string& resource, int port = 0) {
    const auto grant = [&](const Value& rules, bool allowed) {
      patch_object(get_role_path(component), to_json(Value::map({{"rules", rules}})));
      wait_until("RBAC to follow", [&] {
        return is_authorized(component, verb, resource, widgets_.get_crd_name()) == allowed;
      });
    };
    const Value all = get_role_rules(component);
    Value fewer = Value::list();
    for (Value rule : all.items()) {
      std::vector<std::string> verbs = rule["verbs"].texts();
      if (rule["resources"].texts() == std::vector<std::string>{resource}) std::erase(verbs, verb);
      rule.ensure("verbs") = Value::list_of(verbs);
      if (!verbs.empty()) fewer.append(rule);
    }
    grant(fewer, false);
    const ProgramOutput output = run_program(pod.get_command(), pod.build_environment(port));
    EXPECT_NE(output.code, 0) << verb << " " << resource;
    // Kubernetes 1.30 reports no reason when an apply lacks the create permission.
    const std::string refusal = verb == "create" && is_kubernetes_1_30()
                                    ? widgets_.get_crd_name() + "\" is forbidden"
                                    : fmt::format("cannot {} resource \"{}\"", verb, resource);
    EXPECT_THAT(output.out + output.err, HasSubstr(refusal));
    grant(all, true);
    required_verbs_.insert(verb + " " + resource);
  }

  void expect_migration_verbs_required(const std::string& component, const Pod& pod) {
    expect_verb_required(component, pod, "list", kCrds);
    expect_verb_required(component, pod, "get", kCrds);
    expect_verb_required(component, pod, "list", "widgets");
    expect_verb_required(component, pod, "update", "widgets");
    // crdsmith sends a GET for a single object only after a conflict.
    std::atomic<int> round = 0;
    const FaultProxy racing_proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
      if (request.method == "PUT") {
        widgets_.patch_object("v1alpha1", "a",
                              fmt::format("metadata: {{labels: {{round: r{}}}}}", ++round), "bob");
      }
      return forward(request);
    });
    expect_verb_required(component, pod, "get", "widgets", racing_proxy.get_port());
    expect_verb_required(component, pod, "patch", kCrdStatus);
  }

  void expect_only_required_permissions(const std::string& component) const {
    std::set<std::string> granted;
    for (const Value& rule : get_role_rules(component).items()) {
      for (const std::string& verb : rule["verbs"].texts()) {
        granted.insert(verb + " " + join_strings(rule["resources"].texts()));
      }
    }
    EXPECT_EQ(granted, required_verbs_);
    EXPECT_FALSE(is_authorized(component, "create", kCrds, ""));
    EXPECT_FALSE(is_authorized(component, "create", kCrds, "others.example.com"));
    EXPECT_FALSE(is_authorized(component, "patch", kCrds, "others.example.com"));
    EXPECT_FALSE(is_authorized(component, "patch", kCrdStatus, "others.example.com"));
  }

  const std::string namespace_ = replace_all(widgets_.get_group(), ".", "-");
  TemporaryDirectory claims_;
  std::unique_ptr<Program> helm_;
  std::set<std::string> required_verbs_;
};

TEST_F(Chart, TheHookInstallsAndUpgradesAndNeedsEachVerb) {
  start_helm("upgrade.enabled=true", widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  const Pod first(plane_, wait_for_job("upgrade"), claims_);
  EXPECT_EQ(first.create_as_dry_run().get_message(), "");
  expect_verb_required("upgrade", first, "create", kCrds);
  expect_verb_required("upgrade", first, "patch", kCrds);
  // crdsmith watches a CRD only if it is not established in the first GET response.
  const FaultProxy slow(plane_, [&](const ServerRequest& request, const auto& forward) {
    const bool reads = request.method == "GET" && request.target.contains(widgets_.get_crd_name());
    return reads ? ServerResponse{.code = 404} : forward(request);
  });
  expect_verb_required("upgrade", first, "watch", kCrds, slow.get_port());
  ASSERT_THAT(run_program(first.get_command(), first.build_environment()), ExitsWith(0));
  complete_hook_job("upgrade");

  widgets_.apply_object("v1alpha1", "a", "{size: 1, color: red}");
  Value next = make_color_move_crd(widgets_.get_group(), "v1");
  next.ensure("spec").ensure("versions") = Value::list({schema::Crd(next).get_version("v1")});
  start_helm("upgrade.enabled=true,jobs.dependents={none}", next,
             format_color_move_rules(widgets_.get_group()));
  const Value job = wait_for_job("upgrade");
  const Pod second(plane_, job, claims_, 1);
  expect_migration_verbs_required("upgrade", second);
  const Pod retry(plane_, job, claims_, 2);
  ASSERT_THAT(run_program(retry.get_command(), retry.build_environment()), ExitsWith(0));
  complete_hook_job("upgrade");

  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1"));
  EXPECT_EQ(widgets_.get_object("v1", "a")["spec"], from_yaml("{size: 1, paint: {color: red}}"));
  std::string backups;
  for (const auto& file : std::filesystem::directory_iterator(claims_.get_path("backups"))) {
    EXPECT_THAT(file.path().filename().string(), ::testing::StartsWith("shop-crdsmith-upgrade-"));
    backups += value_or_throw(read_file(file.path()));
  }
  EXPECT_THAT(backups, HasSubstr(R"("spec":{"color":"red")"));
  expect_only_required_permissions("upgrade");
}

TEST_F(Chart, TheIndexedJobMigratesAndNeedsEachVerb) {
  switch_storage_after_callback(both_versions_,
                                [&] { widgets_.apply_object("v1alpha1", "a", "{size: 1}"); });
  start_helm("upgrade.enabled=false,migrate.enabled=true,migrate.shards=2",
             widgets_.build_crd(both_versions_, "v1"));
  const Value job = wait_for_job("migrate");
  ASSERT_EQ(job["spec"]["completions"].integer(), 2);
  int busy_pods = 0;
  for (const int index : {0, 1}) {
    const Pod pod(plane_, job, claims_, index);
    EXPECT_EQ(pod.create_as_dry_run().get_message(), "");
    std::vector<std::string> dry_run_command = pod.get_command();
    dry_run_command.emplace_back("--dry-run");
    if (run_program(dry_run_command, pod.build_environment())
            .out.contains(widgets_.get_crd_name())) {
      ++busy_pods;
      expect_migration_verbs_required("migrate", pod);
      // crdsmith must remove the checkpoint of an interrupted run.
      run_kubectl(
          {"annotate", "crd", widgets_.get_crd_name(), "--overwrite", "crdsmith/migration={}"});
      expect_verb_required("migrate", pod, "patch", kCrds);
    }
    EXPECT_THAT(run_program(pod.get_command(), pod.build_environment()), ExitsWith(0));
  }
  complete_hook_job("migrate");
  EXPECT_EQ(busy_pods, 1);
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 1}}));
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
  expect_only_required_permissions("migrate");
}

TEST_F(Chart, TheCrdIsPointedAtTheWebhookOnlyOnceItHasRolledOut) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  issue_certificate(files_, "ca", "/CN=webhook CA");
  issue_certificate(files_, "tls", "/CN=webhook", "ca",
                    fmt::format("IP:127.0.0.1,DNS:shop-crdsmith-webhook.{}.svc", namespace_));
  run_kubectl({"create", "secret", "generic", "tls", "--namespace", namespace_, "--from-file",
               files_.get_path("ca.crt"), "--from-file", files_.get_path("tls.crt"), "--from-file",
               files_.get_path("tls.key")});
  const int port = find_free_port();
  start_helm(fmt::format("webhook.enabled=true,webhook.tls.secretName=tls,webhook.port={0},webhook."
                         "servicePort={0},jobs.shortenWaits=true",
                         port),
             make_color_move_crd(widgets_.get_group(), "v1"),
             format_color_move_rules(widgets_.get_group()));
  const Pod job(plane_, wait_for_job("upgrade"), claims_);
  // This environment does not route cluster IPs.
  patch_object(get_chart_object_path({"v1", "services"}, "webhook"),
               "spec: {type: ExternalName, externalName: 127.0.0.1}");

  const std::string deployment = get_chart_object_path({"apps/v1", "deployments"}, "webhook");
  const auto set_status = [&](int replicas, int updated, int available) {
    patch_object(
        deployment + "/status",
        fmt::format("status: {{observedGeneration: 1, replicas: {0}, updatedReplicas: {1}, "
                    "readyReplicas: {2}, availableReplicas: {2}}}",
                    replicas, updated, available));
  };
  const std::vector<std::string> initial_versions = get_resource_versions();
  std::vector<std::string> short_timeout_command = job.get_command();
  std::ranges::replace(short_timeout_command, std::string("--timeout=3m"),
                       std::string("--timeout=1ms"));
  EXPECT_THAT(run_program(short_timeout_command, job.build_environment()),
              ExitsWithOutput(3, "its rollout has not begun"));
  set_status(2, 2, 1);
  EXPECT_THAT(run_program(short_timeout_command, job.build_environment()),
              ExitsWithOutput(3, "1 of 2 pods are available"));
  set_status(3, 2, 2);
  EXPECT_THAT(run_program(short_timeout_command, job.build_environment()),
              ExitsWithOutput(3, "old pods still serve"));
  EXPECT_EQ(get_resource_versions(), initial_versions);

  Program upgrade(job.get_command(), job.build_environment());
  const Pod replica(plane_,
                    value_or_throw(plane_.get_admin_client().execute_request({.path = deployment})),
                    claims_);
  EXPECT_EQ(replica.create_as_dry_run().get_message(), "");
  EXPECT_TRUE(replica.build_environment().empty()) << "it has a token";
  const Program serve(replica.get_command());
  wait_until("serve to listen", [&] { return static_cast<bool>(connect_to_loopback(port)); });
  for (const char* probe : {"startupProbe", "livenessProbe", "readinessProbe"}) {
    TlsClient kubelet(port, files_.get_path("ca.crt"));
    EXPECT_EQ(kubelet.send_get(replica.get_container()[probe]["httpGet"]["path"].text()).code, 200);
  }
  set_status(2, 2, 2);
  EXPECT_THAT(upgrade.wait_for_exit(), ExitsWith(0));
  complete_hook_job("upgrade");

  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{paint: {color: red}}"));
  EXPECT_EQ(widgets_.get_object("v1alpha1", "a")["spec"], from_yaml("{color: red}"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ElementsAre("alice Apply v1"));
  // Without this deletion, the API server would retry listing the objects indefinitely after the
  // webhook has stopped.
  run_kubectl({"delete", "crd", widgets_.get_crd_name()});
}

ProgramOutput render_chart(const std::string& values, const std::string& crd = "a: b") {
  const TemporaryDirectory files;
  return run_program(
      {"helm", "template", "shop", get_source_path("deploy/chart"), "--namespace=tools",
       "--set=crds.names={widgets.example.com},backup.claimName=backups," + values,
       "--set-file=crds.files.widgets=" + files.write_file("crd.yaml", crd)},
      {{"HOME", files.get_path()}});
}

TEST_F(Chart, TheHookUpdatesTheDependentsOfTheConfiguredTypes) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  const Dependent dependent(plane_, "secrets", namespace_,
                            {widgets_.apply_object("v1alpha1", "a", "{size: 1}")});
  start_helm("upgrade.enabled=true,jobs.dependents={secrets,jobs.batch}",
             widgets_.build_crd({{"v1"}}, "v1"));
  const Pod pod(plane_, wait_for_job("upgrade"), claims_);
  ASSERT_THAT(run_program(pod.get_command(), pod.build_environment()), ExitsWith(0));
  complete_hook_job("upgrade");
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1"));
}

TEST(ChartValues, InvalidValuesAreRejected) {
  const std::string webhook = "webhook.enabled=true,rules.paths={/rules}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"webhook.replcas=3", "replcas"},
      {"crds.names={widgets}", "/crds/names/0"},
      {"backup.claimName=", "name a PersistentVolumeClaim"},
      {"backup.claimName=,backup.required=false,jobs.allowDataLoss=true", "outlives the pod"},
      {webhook, "one source of certificates"},
  };
  for (const auto& [values, message] : cases)
    EXPECT_THAT(render_chart(values), ExitsWithOutput(1, message));
  EXPECT_THAT(render_chart("upgrade.enabled=true", std::string((1U << 20U) + 1, '#')),
              ExitsWithOutput(1, "a ConfigMap holds 1 MiB"));
}

TEST(ChartValues, CertManagerIssuesForTheServiceAndInjects) {
  const ProgramOutput output = render_chart(
      "webhook.enabled=true,rules.paths={/rules},webhook.tls.certManager.enabled=true");
  EXPECT_THAT(output, ExitsWithOutput(0, "dnsNames: [shop-crdsmith-webhook.tools.svc]"));
  EXPECT_THAT(output.out, HasSubstr("inject-ca-from=tools/shop-crdsmith-webhook"));
}

}  // namespace
}  // namespace crdsmith::testing
