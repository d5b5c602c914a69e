#include <fmt/format.h>
#include <gmock/gmock.h>

#include "generator_comparison.hpp"
#include "operations/generate.hpp"
#include "support/cluster/control_plane.hpp"
#include "support/printers.hpp"
#include "support/random/random.hpp"

// Compares the rbac and webhook generators with controller-gen, and their diagnostics with a real
// API server.
namespace crdsmith::testing {
namespace {

// A later argument overrides an earlier one with the same name.
constexpr const char* kValidWebhookArguments =
    "name=a.example.com,mutating=true,failurePolicy=fail,sideEffects=None,groups=apps,"
    "resources=deployments,verbs=create,versions=v1,admissionReviewVersions=v1;v1beta1;v2,path=/a";

std::string format_webhook_marker(std::string_view arguments) {
  return fmt::format("// +kubebuilder:webhook:{},{}\n", kValidWebhookArguments, arguments);
}

// A module without requirements, in which controller-gen starts quickly.
class MarkerModule {
 public:
  explicit MarkerModule(const std::string& markers) {
    files_.write_file("go.mod", "module example.com/markers\n\ngo 1.27\n");
    files_.write_file("markers.go", "package markers\n\n" + markers);
  }

  std::string get_path() const { return files_.get_path(); }

  // Runs both generators with the program `command`, which prints their output.
  ProgramOutput run_generators(std::vector<std::string> command) const {
    command.insert(command.begin(), {"env", "-C", get_path()});
    command.insert(command.end(), {"rbac:roleName=a", "webhook", "paths=.", "output:stdout"});
    return run_program(std::move(command));
  }
  ProgramOutput run_crdsmith() const { return run_generators({kCrdsmith, "controller-gen"}); }
  ProgramOutput run_controller_gen() const {
    return run_generators({get_build_path("controller-gen")});
  }

 private:
  TemporaryDirectory files_;
};

// Returns the markers that the real controller-gen lists for `generator`, with their arguments.
std::map<std::string, std::set<std::pair<std::string, bool>>> list_controller_gen_markers(
    const std::string& generator) {
  const Value categories =
      from_yaml(run_program_or_throw({get_build_path("controller-gen"), generator, "-wwww"}));
  std::map<std::string, std::set<std::pair<std::string, bool>>> arguments_by_marker;
  for (const Value& category : categories.items()) {
    for (const Value& marker : category["markers"].items()) {
      for (const Value& field : marker["fields"].items())
        arguments_by_marker[marker["name"].text()].emplace(field["name"].text(),
                                                           field["optional"].is_true());
    }
  }
  return arguments_by_marker;
}

TEST(ManifestConformance, FixturesUseEveryArgumentOfEveryMarker) {
  std::string sources;
  for (const auto& [name, text] : read_file_tree(get_conformance_module_path() + "/controllers"))
    sources += text;
  for (const auto& [generator, options] : std::map<std::string, operations::GeneratorOptions>{
           {"rbac:roleName=a", generators::RbacOptions()},
           {"webhook", generators::WebhookOptions()}}) {
    const markers::Registry registry = operations::make_marker_registry(options);
    std::map<std::string, std::set<std::pair<std::string, bool>>> actual;
    for (const markers::MarkerDefinition& marker : registry.get_definitions()) {
      EXPECT_TRUE(sources.contains("+" + marker.name + ":")) << marker.name;
      for (const markers::Parameter& parameter : marker.parameters) {
        actual[marker.name].emplace(parameter.name, parameter.is_optional);
        EXPECT_TRUE(sources.contains(std::string(parameter.name) + "=")) << parameter.name;
      }
    }
    EXPECT_EQ(actual, list_controller_gen_markers(generator));
  }
}

TEST(ManifestConformance, FixturesAndOptions) {
  expect_same_output({"rbac:roleName=manager", "webhook", "paths=./controllers/..."});
  const TemporaryDirectory files;
  const std::string header =
      "year=2030,headerFile=" + files.write_file("header", "# Copyright YEAR\n");
  expect_same_output({"rbac:roleName=inventory,fileName=roles.yml," + header, "webhook:" + header,
                      "paths=./controllers/..."});
}

TEST(ManifestConformance, MisplacedMarkersAreIgnoredWithWarnings) {
  const auto format_marker = [](std::string_view resource) {
    return fmt::format("// +kubebuilder:rbac:groups=a,resources={},verbs=get\n", resource);
  };
  const MarkerModule module(fmt::format(
      "{}\n{}func F() {{\n{}\nvar x int\n_ = x\n}}\n\n{}type T struct {{\n{}\nA int\n}}\n\n"
      "var (\n{}\nB int\n)\n\nconst C = 1 {}",
      format_marker("valid"), format_marker("function-doc"), format_marker("function-body"),
      format_marker("type-doc"), format_marker("struct"), format_marker("group"),
      format_marker("line-comment")));
  const ProgramOutput output = module.run_crdsmith();
  EXPECT_EQ(output.out, module.run_controller_gen().out);
  EXPECT_EQ(output.code, 0);
  for (const char* resource :
       {"function-doc", "function-body", "type-doc", "struct", "group", "line-comment"})
    EXPECT_THAT(output.err, ::testing::HasSubstr(format_marker(resource)));
  EXPECT_THAT(output.err, ::testing::Not(::testing::HasSubstr("valid")));
}

TEST(ManifestConformance, RandomRules) {
  Random random(1);
  const auto pick_list = [&](std::initializer_list<const char*> items) {
    std::string list = random.pick_text(items);
    while (random.draw_boolean_with_odds(3)) list += ";" + random.pick_text(items);
    return list;
  };
  std::string markers;
  for (int index = 0; index < 3000; ++index) {
    // With overlapping lists of groups or URLs, controller-gen's output varies between runs.
    const std::string subject =
        random.draw_boolean_with_odds(6)
            ? "urls=" + random.pick_text({"/a", "/a/*", "/b", "/c;/d"})
            : fmt::format("groups={},resources={}{}",
                          random.pick_text({"core", "\"\"", "a", "a.b", "a-b", "*", "x;y"}),
                          pick_list({"a", "a/status", "b", "*", "a-b"}),
                          random.pick_text({"", "", "", ",resourceNames=n", ",namespace=n"}));
    markers +=
        fmt::format("// +kubebuilder:rbac:{},verbs={},roleName=role{}\n", subject,
                    pick_list({"get", "get", "get", "list", "*"}), random.pick_random_index(300));
  }
  expect_same_output({"rbac:roleName=a", "paths=."}, MarkerModule(markers).get_path());
}

TEST(ManifestConformance, WebhookPatches) {
  std::string markers;
  for (
      int index = 0;
      const char* patch : {
          R"(null)",
          R"({})",
          R"({"name":"0.example.com","timeoutSeconds":25.0,"failurePolicy":null})",
          R"({"timeoutSeconds":null,"matchPolicy":"","reinvocationPolicy":"IfNeeded"})",
          R"({"clientConfig":{"service":{"port":8443,"path":null},"caBundle":"YQ=="}})",
          R"({"clientConfig":{"service":null,"url":"https://127.0.0.1","caBundle":""}})",
          R"({"clientConfig":{"$patch":"replace","url":"https://127.0.0.1"}})",
          R"({"clientConfig":{"service":{"$patch":"delete"}}})",
          R"({"clientConfig":null,"rules":[]})",
          R"({"clientConfig":{"$retainKeys":["url"],"url":"https://127.0.0.1"}})",
          R"({"$retainKeys":["name","sideEffects","admissionReviewVersions"]})",
          R"({"$patch":"replace","name":"1.example.com","sideEffects":"None","admissionReviewVersions":["v1"]})",
          R"({"rules":[{"scope":"Cluster","apiGroups":[null],"resources":[]},null]})",
          R"({"namespaceSelector":{},"objectSelector":{"matchLabels":{"a":null,"b":""}}})",
          R"({"namespaceSelector":{"$patch":"replace","matchLabels":{"a":"b"}}})",
          R"({"objectSelector":{"matchLabels":{"$patch":"replace"},"matchExpressions":[{}]}})",
          R"({"matchConditions":[{"name":"a"},{"name":"b","$patch":"delete"},{"name":"a","expression":"true"}]})",
          R"({"$setElementOrder/matchConditions":[{"name":"b"},{"name":"a"}],"matchConditions":[{"name":"b"},{"name":"a"}]})",
          R"({"$setElementOrder/admissionReviewVersions":["v2","v1"]})",
          R"({"$setElementOrder/admissionReviewVersions":["v2","v1beta1"]})",
          R"({"$deleteFromPrimitiveList/admissionReviewVersions":["v2","v3"]})",
          R"({"admissionReviewVersions":["v1beta1"]})",
      }) {
    markers += format_webhook_marker(
        fmt::format("name=n{}.example.com,timeoutSeconds=5,patch=`{}`", index++, patch));
  }
  expect_same_output({"webhook", "paths=."}, MarkerModule(markers).get_path());
}

TEST(ManifestConformance, BothProgramsRejectInvalidWebhooks) {
  for (const char* arguments : {"url=https://127.0.0.1",
                                "path=\"\"",
                                "matchPolicy=Same",
                                "sideEffects=Some",
                                "sideEffects=\"\"",
                                "timeoutSeconds=31",
                                "timeoutSeconds=-1",
                                "webhookVersions=v1beta1",
                                "admissionReviewVersions={}",
                                "mutating=yes",
                                "patch=`{`",
                                "patch=`[]`",
                                R"(patch=`{"Name":null}`)",
                                R"(patch=`{"name":"a","name":"b"}`)",
                                R"(patch=`{"timeoutSeconds":"1"}`)",
                                R"(patch=`{"timeoutSeconds":0}`)",
                                R"(patch=`{"sideEffects":null}`)",
                                R"(patch=`{"$patch":"merge"}`)",
                                R"(patch=`{"$retainKeys":["name"],"sideEffects":"None"}`)",
                                R"(patch=`{"$setElementOrder/missing":[]}`)",
                                R"(patch=`{"rules":[{"$patch":"replace"}]}`)",
                                R"(patch=`{"clientConfig":{"caBundle":"?"}}`)",
                                R"(mutating=false,patch=`{"reinvocationPolicy":"Never"}`)"}) {
    const MarkerModule module(format_webhook_marker(arguments));
    EXPECT_EQ(module.run_controller_gen().code, 1) << arguments;
    const ProgramOutput output = module.run_crdsmith();
    EXPECT_NE(output.code, 0) << arguments;
    EXPECT_THAT(output.err, ::testing::StartsWith("markers.go:3:4: error: ")) << arguments;
  }
}

TEST(ManifestConformance, WarnsExactlyIfTheServerRejectsTheOutput) {
  std::vector<std::string> markers;
  for (const char* arguments : {"groups=core",
                                "failurePolicy=retry",
                                "name=a.b",
                                "name=A.example.com",
                                "verbs=get",
                                "verbs=*;create",
                                "verbs=*",
                                "groups={}",
                                "groups=*;a",
                                "versions={}",
                                "resources={}",
                                "admissionReviewVersions=v2",
                                "path=a",
                                "servicePort=0",
                                "servicePort=65535",
                                "path=\"\",url=http://127.0.0.1",
                                "path=\"\",url=https://127.0.0.1",
                                R"(patch=`{"clientConfig":{"url":"https://127.0.0.1"}}`)",
                                R"(patch=`{"matchPolicy":"exact"}`)",
                                R"(patch=`{"rules":[]}`)"})
    markers.push_back(format_webhook_marker(arguments));
  markers.push_back(markers.front() + markers.front());
  for (const char* arguments :
       {"groups=core,resources=pods", "groups=,resources=pods", "groups=a", "urls=/a",
        "urls=/a,namespace=default", "urls=/a,groups=a", "urls=/a,verbs={}",
        "groups=a,resources=b,namespace=default,verbs=use"})
    markers.push_back(fmt::format("// +kubebuilder:rbac:verbs=get,{}\n", arguments));

  const ControlPlane plane;
  for (const std::string& marker : markers) {
    const MarkerModule module(marker);
    const ProgramOutput output = module.run_crdsmith();
    ASSERT_EQ(output.code, 0) << output;
    EXPECT_EQ(output.out, module.run_controller_gen().out);
    const Value manifest = from_yaml(output.out);
    const std::string path = fmt::format("/apis/{}/{}{}s", manifest["apiVersion"].text(),
                                         manifest["kind"] == "Role" ? "namespaces/default/" : "",
                                         to_lowercase(manifest["kind"].text()));
    const Result<Value> response = plane.get_admin_client().execute_request(
        {"POST", path, {{"dryRun", "All"}}, to_json(manifest)});
    EXPECT_EQ(response ? 0 : response.error().http_status, output.err.empty() ? 0 : 422)
        << marker << output.err << (response ? "" : response.error().message);
  }
}

}  // namespace
}  // namespace crdsmith::testing
