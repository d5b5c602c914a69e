#include <fmt/format.h>

#include <cstdlib>

#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "support/paths.hpp"

// Predicts on Kubernetes 1.34 what 1.38 rejects, and then starts 1.38 on the same etcd.
namespace crdsmith::testing {
namespace {

// Selects the API server binary that a ControlPlane starts, for the lifetime of this object.
class ServerSelection {
 public:
  explicit ServerSelection(const std::string& program) { set_variable(program); }
  ServerSelection(const ServerSelection&) = delete;
  ServerSelection& operator=(const ServerSelection&) = delete;
  ~ServerSelection() { set_variable(previous_); }

 private:
  static constexpr const char* kVariable = "CRDSMITH_APISERVER";

  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment meanwhile.
  static void set_variable(const std::string& value) { setenv(kVariable, value.c_str(), 1); }

  const std::string previous_ = get_environment_variable(kVariable);
};

// Returns "EFFECT OBJECT_COUNT EXAMPLES" for each rejection of `crd`, an item of the JSON of
// `status`.
std::multiset<std::string> summarize_rejections(const Value& crd) {
  std::multiset<std::string> lines;
  for (const Value& rejection : crd["rejections"].items()) {
    lines.emplace(strip_whitespace(fmt::format("{} {} {}", rejection["rejects"].text(),
                                               rejection["objects"].integer(),
                                               join_strings(rejection["examples"].texts()))));
  }
  return lines;
}

TEST(ClusterUpgrade, TheNewServerConfirmsWhatStatusAndValidatePredict) {
  const ServerSelection packaged_server("");
  ControlPlane plane;
  ASSERT_EQ(plane.get_minor_version(), 34);
  const Widgets widgets(plane, "a.example.com");
  const Widgets defaulted(plane, "b.example.com");
  const Widgets unaffected(plane, "c.example.com");
  widgets.install_crd(widgets.build_crd(
      {{"v1",
        "ports: {type: array, items: {type: integer, format: int32}}, color: {type: string}, "
        "host: {type: string, format: k8s-short-name}, uid: {type: integer, format: int32, "
        "maximum: 4294967295}"}},
      "v1"));
  defaulted.install_crd(defaulted.build_crd(
      {{"v1", "size: {type: integer, format: int32, default: 3000000000}"}}, "v1"));
  unaffected.install_crd(unaffected.build_crd({{"v1"}}, "v1"));
  const std::map<std::string, std::string> specs = {{"first", "{ports: [3000000000]}"},
                                                    {"second", "{ports: [1, 3000000000]}"},
                                                    {"host", "{host: A_B}"},
                                                    {"valid", "{ports: [1], host: a}"}};
  for (const auto& [name, spec] : specs) widgets.apply_object("v1", name, spec);
  unaffected.apply_widgets("v1", 2);

  const auto run_command = [&](const std::string& arguments, std::string_view input = {}) {
    std::vector<std::string> command = {kCrdsmith, "--kubeconfig", plane.write_kubeconfig()};
    command.append_range(split_nonempty_parts(arguments, ' '));
    return run_program(command, {}, input);
  };
  const std::string status = "status --dependents none --check ";
  EXPECT_THAT(run_command(status), ExitsWith(0));
  EXPECT_THAT(run_command(status + "--kubernetes-version 1.34"), ExitsWith(0));
  EXPECT_THAT(run_command(status + "--kubernetes-version 1.38 " + unaffected.get_crd_name()),
              ExitsWithOutput(0, "Kubernetes 1.38 rejects nothing that 1.34 accepts"));
  EXPECT_THAT(
      run_command(status + "--kubernetes-version 1.35-1.38"),
      ExitsWithOutput(1, "(2 objects: default/first, default/second) [Kubernetes 1.36-1.38]"));
  const Value report = run_command(status + "--kubernetes-version 1.38 -o json").parse_stdout();
  EXPECT_EQ(report["clusterVersion"], "1.34");
  const auto crds = report["crds"].items();
  ASSERT_EQ(crds.size(), 3);
  EXPECT_THAT(summarize_rejections(crds[0]),
              ElementsAre("fieldValue 0", "objectCreate 1 default/host",
                          "objectCreate 2 default/first, default/second"));
  EXPECT_THAT(summarize_rejections(crds[1]), ElementsAre("crdUpdate 0"));
  EXPECT_EQ(crds[2]["rejections"], Value::list());

  std::string exported;
  for (const auto& [name, spec] : specs) exported += to_json(widgets.get_object("v1", name));
  const std::string validate = "validate --crds cluster -f - ";
  EXPECT_THAT(run_command(validate, exported), ExitsWithOutput(0, "4 valid, 0 invalid"));
  const ProgramOutput prediction = run_command(validate + "--kubernetes-version 1.38", exported);
  EXPECT_THAT(prediction,
              ExitsWithOutput(1, "4 objects: 1 valid, 3 invalid, 0 skipped; 1 warning"));
  EXPECT_THAT(prediction.out, HasSubstr("warning: CustomResourceDefinition widgets.a.example.com"));

  const ServerSelection newest_server(get_build_path("kube-apiserver"));
  plane.restart_server(plane.get_port());
  ASSERT_EQ(plane.get_minor_version(), 38);
  const auto is_created = [&](const std::string& name, const std::string& spec) {
    return widgets.try_apply_widget(widgets.build_object("v1", name + "-copy", spec), "alice")
        .is_ok();
  };
  for (const auto& [name, spec] : specs) {
    EXPECT_EQ(is_created(name, spec), name == "valid") << name;
    EXPECT_EQ(widgets.patch_object("v1", name, "{spec: {color: red}}", "bob")["spec"]["color"],
              "red");
  }
  EXPECT_FALSE(is_created("uid", "{uid: 1}"));
  const auto is_patched = [&](const std::string& path, const char* patch) {
    return value_or_throw(
               plane.get_admin_client().send_request({.method = "PATCH",
                                                      .path = path,
                                                      .body = to_json(from_yaml(patch)),
                                                      .content_type = client::kMergePatch}))
        .is_ok();
  };
  EXPECT_FALSE(is_patched(widgets.get_resource("v1").format_path("default", "first"),
                          "{spec: {ports: [3000000000, 1]}}"));
  for (const Widgets* api : {&widgets, &defaulted, &unaffected})
    EXPECT_EQ(is_patched(api->get_crd_path(), "{metadata: {labels: {a: b}}}"), api != &defaulted)
        << api->get_group();
  EXPECT_THAT(run_command(validate, exported), ExitsWithOutput(1, "1 valid, 3 invalid"));
}

}  // namespace
}  // namespace crdsmith::testing
