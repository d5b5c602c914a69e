#include "e2e/cluster_test.hpp"

namespace crdsmith::testing {
namespace {

constexpr const char* kResources = R"(
terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}
resource "kubernetes_service_v1" "web" {
  metadata { name = "from-tofu" }
  spec {
    session_affinity = "ClientIP"
    external_ips     = ["192.0.2.1", "192.0.2.2"]
    selector         = { app_name = "web" }
    port {
      name = "http"
      port = 80
    }
  }
}
resource "kubernetes_secret_v1" "login" {
  metadata { name = "from-tofu" }
  data = { pass_word = "hunter2" }
}
)";

constexpr const char* kTerraformFields = R"(
        data: {type: object, additionalProperties: {type: string}},
        spec: {type: object, properties: {
          clusterIp: {type: string}, externalName: {type: string}, sessionAffinity: {type: string},
          externalIps: {type: array, items: {type: string}},
          selector: {type: object, additionalProperties: {type: string}},
          sessionAffinityConfig: {type: object, properties: {
            clientIp: {type: object, properties: {timeoutSeconds: {type: integer}}}}},
          port: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
            items: {type: object, required: [name], properties: {
              name: {type: string}, port: {type: integer}, protocol: {type: string}}}}}})";

class RealTerraform : public ClusterTest {
 protected:
  std::string run_tofu(const std::vector<std::string>& arguments) const {
    std::vector<std::string> command = {"tofu", "-chdir=" + files_.get_path()};
    command.append_range(arguments);
    return run_program_or_throw(command, {{"KUBE_CONFIG_PATH", plane_.write_kubeconfig()},
                                          {"TF_CLI_CONFIG_FILE", files_.write_file("tofurc", "")}});
  }

  ProgramOutput run_resolve(const Value& object, const std::string& address,
                            const std::vector<std::string>& flags) const {
    std::vector<std::string> arguments = {"resolve",
                                          "-f",
                                          save_document(object),
                                          "--crds",
                                          save_document(crd_),
                                          "--controller",
                                          "operator",
                                          "--live",
                                          files_.get_path("state.json"),
                                          "--address",
                                          address,
                                          "--terraform-schema",
                                          files_.get_path("schema.json")};
    arguments.append_range(flags);
    return run_crdsmith(arguments);
  }

  Value crd_ = widgets_.build_crd({{"v1", kTerraformFields}}, "v1");
};

TEST_F(RealTerraform, ItsStateIsReadAsLiveStateAndSecretsAreRedacted) {
  files_.write_file("main.tf", kResources);
  run_tofu({"init", "-plugin-dir=" + get_source_path(".pixi/envs/default/plugins")});
  run_tofu({"apply", "-auto-approve"});
  files_.write_file("state.json", run_tofu({"show", "-json"}));
  files_.write_file("schema.json", run_tofu({"providers", "schema", "-json"}));
  widgets_.install_crd(crd_);

  const Value service = widgets_.apply_object(
      "v1", "web", "{spec: {externalIps: [192.0.2.2, 192.0.2.1], port: [{name: http, port: 81}]}}");
  Value expected = from_yaml(R"(
externalIps: [192.0.2.2, 192.0.2.1]
port: [{name: http, port: 81, protocol: TCP}]
selector: {app_name: web}
sessionAffinity: ClientIP
sessionAffinityConfig: {clientIp: {timeoutSeconds: 10800}})");
  expected.ensure("clusterIp") =
      run_kubectl({"get", "service/from-tofu", "-ojsonpath={.spec.clusterIP}"});
  EXPECT_EQ(
      run_resolve(service, "kubernetes_service_v1.web", {"-ojson"}).parse_stdout()["spec"]["spec"],
      expected);
  const ProgramOutput drift = run_resolve(service, "kubernetes_service_v1.web", {"--drift"});
  EXPECT_EQ(drift.code, 1);
  EXPECT_EQ(drift.out, "spec.spec.port[0].port: 80 -> 81\n");

  const Value secret = widgets_.apply_object("v1", "login", "{data: {pass_word: hunter3}}");
  for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{
           {"--drift"}, {"--explain"}, {"--drift", "-ojson"}, {"--explain", "-ojson"}}) {
    const ProgramOutput report = run_resolve(secret, "kubernetes_secret_v1.login", flags);
    EXPECT_THAT(report.out, HasSubstr("sensitive"));
    EXPECT_THAT(report.out + report.err, Not(HasSubstr("hunter")));
  }
}

}  // namespace
}  // namespace crdsmith::testing
