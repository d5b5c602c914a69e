#include <fmt/format.h>

#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"

namespace crdsmith::testing {
namespace {

class ValidateCommand : public ClusterTest {
 protected:
  std::string format_widget(std::string_view spec, std::string_view kind = "Widget") const {
    return fmt::format(R"({{"apiVersion": "{}/v1", "kind": "{}", )"
                       R"("metadata": {{"name": "a", "namespace": "default"}}, "spec": {}}})",
                       widgets_.get_group(), kind, spec);
  }

  ProgramOutput run_validate_with_cluster_crds(std::string_view text,
                                               const std::vector<std::string>& flags = {}) const {
    std::vector<std::string> arguments = {"validate", "--crds", "cluster", "-o", "json", "-f", "-"};
    arguments.append_range(flags);
    return run_program(build_command(arguments), {}, text);
  }

  const Value crd_ = widgets_.build_crd(
      {{"v1",
        "size: {type: integer, maximum: 9}, color: {type: string, default: red, "
        "x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}"}},
      "v1");
};

TEST_F(ValidateCommand, MatchesTheServersResultMessagesAndStoredObject) {
  widgets_.install_crd(crd_);
  for (const char* spec : {R"({"size": 1})", R"({"size": 10})", R"({"typo": 1})",
                           R"({"size": 10, "size": 1})", R"({"size": 1, "size": 10})"}) {
    for (const char* level : {"Strict", "Ignore"}) {
      SCOPED_TRACE(fmt::format("{} {}", spec, level));
      const client::ApiResponse reply = value_or_throw(plane_.get_admin_client().send_request(
          {.method = "POST",
           .path = widgets_.get_resource("v1").format_path("default"),
           .query = {{"dryRun", "All"}, {"fieldValidation", level}},
           .body = format_widget(spec)}));
      const ProgramOutput output =
          run_validate_with_cluster_crds(format_widget(spec), {"--field-validation", level});
      ASSERT_THAT(output, ExitsWith(reply.is_ok() ? 0 : 1));
      if (reply.is_ok()) {
        const ProgramOutput stored = run_validate_with_cluster_crds(
            format_widget(spec), {"--field-validation", level, "--print-stored"});
        EXPECT_EQ(stored.parse_stdout()["spec"], reply.body["spec"]);
      } else {
        EXPECT_THAT(reply.get_message(),
                    HasSubstr(output.parse_stdout()["findings"].items()[0]["message"].text()));
      }
    }
  }
  EXPECT_THAT(run_validate_with_cluster_crds(format_widget("{}", "Wigdet")),
              ExitsWithOutput(1, "supported values"));
}

TEST_F(ValidateCommand, ReadsOldObjectsFromKubectlOutput) {
  widgets_.install_crd(crd_);
  widgets_.apply_object("v1", "a", "{color: blue}");
  const std::string old =
      files_.write_file("old.yaml", run_kubectl({"get", widgets_.get_crd_name(), "-o", "yaml"}));
  EXPECT_THAT(run_validate_with_cluster_crds(format_widget(R"({"color": "blue"})"), {"--old", old}),
              ExitsWith(0));
  EXPECT_THAT(run_validate_with_cluster_crds(format_widget("{}"), {"--old", old}),
              ExitsWithOutput(1, "is immutable"));
}

TEST_F(ValidateCommand, UsesTheReleaseThatTheServerReports) {
  const Value crd = widgets_.build_crd({{"v1", "size: {type: integer, format: int32}"}}, "v1");
  const Value wider_crd = widgets_.build_crd({{"v1", "size: {type: integer}"}}, "v1");
  const std::string object =
      files_.write_file("object.json", format_widget(R"({"size": 3000000000})"));
  widgets_.install_crd(crd);
  const auto run_with_version = [&](const ServerResponse& version,
                                    const std::vector<std::string>& arguments) {
    const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
      return request.target.starts_with("/version") ? version : forward(request);
    });
    return run_crdsmith(arguments, proxy.get_port());
  };
  const std::vector<std::string> validate = {"validate", "--crds", "cluster", "-f", object};
  const ServerResponse managed{.body = R"({"major": "1", "minor": "35+"})"};
  const ServerResponse emulating{
      .body = R"({"major": "1", "minor": "36", "emulationMajor": "1", "emulationMinor": "35"})"};
  const ServerResponse too_old{.body = R"({"gitVersion": "v1.28.3-eks-1a2b"})"};
  const ServerResponse too_new{.body = R"({"major": "1", "minor": "99"})"};
  for (const ServerResponse& version : {managed, emulating}) {
    const ProgramOutput output = run_with_version(version, validate);
    EXPECT_THAT(output, ExitsWith(0));
    EXPECT_EQ(output.err, "");
  }
  EXPECT_THAT(run_with_version(too_old, validate), ExitsWithOutput(0, "1.28; validating as 1.30"));
  EXPECT_THAT(run_with_version(too_new, validate), ExitsWithOutput(1, "1.99; validating as 1.38"));
  EXPECT_THAT(run_with_version({.code = 403, .body = "{}"}, validate),
              ExitsWithOutput(1, "assuming Kubernetes 1.38"));

  widgets_.install_crd(wider_crd);
  const std::string manifest = save_document(crd);
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"check", "cluster", manifest},
        {"apply", "-f", manifest, "--dry-run", "--take-ownership", "--fail-on", "rejects"}}) {
    EXPECT_THAT(run_with_version(managed, command), ExitsWith(0));
    EXPECT_THAT(run_with_version(too_new, command), ExitsWithOutput(1, "validating as 1.38"));
  }
}

TEST_F(ValidateCommand, WorksAfterHelmAndKustomize) {
  const std::string object = to_yaml(from_yaml(format_widget(R"({"size": 10})")));
  files_.write_file("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
  files_.write_file("chart/crds/crd.yaml", to_yaml(crd_));
  files_.write_file("chart/templates/widget.yaml", object);
  files_.write_file("chart/kustomization.yaml",
                    "resources: [templates/widget.yaml, crds/crd.yaml]");
  for (const std::string& rendered :
       {run_program_or_throw({"helm", "template", "--include-crds", files_.get_path("chart")},
                             get_tool_environment()),
        run_kubectl({"kustomize", files_.get_path("chart")})}) {
    const ProgramOutput output = run_program({kCrdsmith, "validate", "-f", "-"}, {}, rendered);
    EXPECT_THAT(output, ExitsWithOutput(1, "spec.size: Invalid value: 10"));
    EXPECT_THAT(output.out, HasSubstr("2 objects: 1 valid, 1 invalid, 0 skipped"));
  }
}

}  // namespace
}  // namespace crdsmith::testing
