#include <fmt/format.h>
#include <gmock/gmock.h>

#include "conformance/generator_comparison.hpp"
#include "operations/generate.hpp"
#include "support/cluster/control_plane.hpp"
#include "support/fixtures/go_module.hpp"
#include "support/printers.hpp"

// The oracle is controller-gen, at the version that go.mod pins.
namespace crdsmith::testing {
namespace {

constexpr const char* kPermissiveOptions = "allowDangerousTypes=true,ignoreUnexportedFields=true";

constexpr std::array<const char*, 4> kPublishedApiPaths = {
    "github.com/cert-manager/cert-manager/pkg/apis/acme/v1;github.com/cert-manager/cert-manager/"
    "pkg/apis/certmanager/v1",
    "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1;"
    "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1",
    "sigs.k8s.io/cluster-api/api/core/v1beta1;sigs.k8s.io/cluster-api/api/core/v1beta2",
    "sigs.k8s.io/gateway-api/apis/v1;sigs.k8s.io/gateway-api/apis/v1beta1",
};

TEST(Conformance, FixturesUseEveryMarker) {
  std::string sources;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           std::string(get_conformance_module_path()) + "/api")) {
    if (entry.is_regular_file()) sources += value_or_throw(read_file(entry.path()));
  }
  const Value expected_output =
      from_yaml(run_program_or_throw({get_build_path("controller-gen"), "crd", "-wwww"}));
  std::set<std::string> expected_names;
  for (const Value& category : expected_output.items()) {
    for (const Value& marker : category["markers"].items())
      expected_names.insert(marker["name"].text());
  }
  std::set<std::string> actual_names;
  const markers::Registry registry = operations::make_marker_registry(generators::CrdOptions());
  for (const markers::MarkerDefinition& marker : registry.get_definitions()) {
    actual_names.insert(marker.name);
    EXPECT_TRUE(sources.contains("// +" + marker.name)) << marker.name;
  }
  EXPECT_EQ(actual_names, expected_names);
}

TEST(Conformance, Fixtures) {
  expect_same_output({fmt::format("crd:{}", kPermissiveOptions), "paths=./api/..."});
}

TEST(Conformance, Options) {
  const TemporaryDirectory files;
  const std::string header = files.write_file("header", "# Copyright YEAR\n");
  for (const std::string& options : std::vector<std::string>{
           "maxDescLen=0", "maxDescLen=9", "maxDescLen=31", "maxDescLen=104", "maxDescLen=-1",
           "generateEmbeddedObjectMeta=true,omitToolVersion=true,crdVersions=v1",
           "deprecatedV1beta1CompatibilityPreserveUnknownFields=false,year=2030,headerFile=" +
               header}) {
    expect_same_output({"crd:" + options, "paths=./api/shapes/..."});
  }
  expect_same_output({"crd", "paths=./api/shapes/v1", "--load-build-tags=never"});
}

TEST(Conformance, PublishedApis) {
  for (const std::string paths : kPublishedApiPaths) expect_same_output({"crd", "paths=" + paths});
}

TEST(Conformance, Plurals) {
  std::string source = "// +groupName=plurals.example.com\n" + std::string(GoModule::kPreamble);
  for (const std::string& kind :
       split_nonempty_parts("Policy Gateway Ingress Class Box Mesh Patch Status Bus "
                            "Alias Index TLSIndex DNSIndex Person Human "
                            "Chairman Child Series Metrics Data Medium Schema "
                            "Quota Criterion Analysis Database Basis Shelf Knife "
                            "Hero Photo Radio Repo Matrix Quiz DNS CloudDNS CloudDns "
                            "OIDCUser ClientID ServiceIP HTTPProxy VPN "
                            "K8s S3 Mouse Ox Inbox Die Cache Redis Prometheus Nginx Key "
                            "Soliloquy Information Formula Alertmanager",
                            ' ')) {
    source += GoModule::format_kind(kind, "");
  }
  const GoModule module;
  module.get_files().write_file("v1/types.go", source);
  expect_same_output({"crd", "paths=./..."}, module.get_files().get_path());
}

TEST(Conformance, IncorrectSchemasMatchControllerGenWithWarnings) {
  const GoModule module;
  module.get_files().write_file(
      "v1/types.go", "// +groupName=example.com\n" + std::string(GoModule::kPreamble) +
                         GoModule::format_kind("Widget", "Spec Spec `json:\"spec\"`") + R"(
type Spec struct {
	// +default=ref(Fast)
	Pace Pace `json:"pace"`
	Mode Mode `json:"mode"`
	Span Span `json:"span"`
}

// +enum
type Pace string

// +k8s:enum
type Mode string

const Fast Pace = "fast"
const On, Off Mode = "on", "o" + "ff"

type Span int64

func (Span) MarshalJSON() ([]byte, error) { return nil, nil }
)");
  expect_same_output({"crd", "paths=./..."}, module.get_files().get_path());
  const ProgramOutput output = run_program({"env", "-C", module.get_files().get_path(), kCrdsmith,
                                            "controller-gen", "crd", "paths=./...", "output:none"});
  for (const std::string message :
       {"controller-gen ignores +default", "controller-gen ignores +enum",
        "controller-gen omits the constants", "Span has MarshalJSON"}) {
    EXPECT_THAT(output.err, ::testing::HasSubstr("warning: " + message));
  }
}

TEST(Conformance, PatchedSchemasEqualThoseOfSchemapatch) {
  const TemporaryDirectory stale;
  const TemporaryDirectory expected_output;
  const TemporaryDirectory actual_output;
  const std::string paths = std::string("paths=") + kPublishedApiPaths[0];
  run_generator({get_build_path("controller-gen")}, get_conformance_module_path(),
                {"crd:maxDescLen=20", paths}, stale);
  const std::vector<std::string> arguments = {"schemapatch:manifests=" + stale.get_path(), paths};
  run_generator({get_build_path("controller-gen")}, get_conformance_module_path(), arguments,
                expected_output);
  run_generator({kCrdsmith, "controller-gen"}, get_conformance_module_path(), arguments,
                actual_output);
  auto actual_files = read_file_tree(actual_output.get_path());
  ASSERT_EQ(actual_files.size(), 6);
  for (const auto& [name, content] : read_file_tree(expected_output.get_path()))
    EXPECT_TRUE(from_yaml(actual_files[name]) == from_yaml(content)) << name;
}

TEST(Conformance, PatchingMatchesGenerationAndIsIdempotent) {
  for (const std::string paths : {kPublishedApiPaths[2], "./api/..."}) {
    const TemporaryDirectory generated;
    const TemporaryDirectory patched;
    const std::vector<std::string> crdsmith = {kCrdsmith, "controller-gen"};
    const std::string options =
        fmt::format("{},generateEmbeddedObjectMeta=true", kPermissiveOptions);
    run_generator(crdsmith, get_conformance_module_path(), {"crd:" + options, "paths=" + paths},
                  generated);
    run_generator(crdsmith, get_conformance_module_path(),
                  {fmt::format("crd:{},maxDescLen=0", kPermissiveOptions), "paths=" + paths},
                  patched);
    std::vector<std::string> arguments = {
        fmt::format("schemapatch:manifests={},{}", patched.get_path(), options), "paths=" + paths};
    run_generator(crdsmith, get_conformance_module_path(), arguments, patched);
    EXPECT_TRUE(read_file_tree(patched.get_path()) == read_file_tree(generated.get_path()))
        << paths;
    arguments.emplace_back("--check");
    run_generator(crdsmith, get_conformance_module_path(), arguments, patched);
  }
}

TEST(Conformance, ARealServerAcceptsTheResults) {
  const TemporaryDirectory crds;
  std::vector<std::string> arguments = {fmt::format("crd:{}", kPermissiveOptions),
                                        "paths=./api/..."};
  for (const std::string paths : kPublishedApiPaths) arguments.push_back("paths=" + paths);
  run_generator({kCrdsmith, "controller-gen"}, get_conformance_module_path(), arguments, crds);
  const ControlPlane plane;
  // Gateway API adds this annotation, which its API group requires, in a separate step after
  // generation.
  const ProgramOutput output = run_program(
      {kCrdsmith, "apply", "--kubeconfig", plane.write_kubeconfig(), "-f", crds.get_path(),
       "--annotation", "api-approved.kubernetes.io=unapproved", "--dry-run"});
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_GT(split_nonempty_parts(output.out, '\n').size(), 30);
}

TEST(Conformance, ClientSideApplyAcceptsCrdsOfTheLimitedSize) {
  const TemporaryDirectory crds;
  const ControlPlane plane;
  const auto generate_crds = [&](const std::string& max_bytes) {
    return from_yaml(
        run_program_or_throw({"env", "-C", get_conformance_module_path(), kCrdsmith, "gen",
                              split_nonempty_parts(kPublishedApiPaths[1], ';')[0], "--output-dir",
                              crds.get_path(), "--max-crd-bytes", max_bytes, "-o", "json"}));
  };
  const auto apply_crd = [&](const std::string& name) {
    const std::size_t dot = name.find('.');
    return run_program({"kubectl", "--kubeconfig", plane.write_kubeconfig(), "apply", "-o", "json",
                        "--validate=false", "-f",
                        crds.get_path(name.substr(dot + 1) + "_" + name.substr(0, dot) + ".yaml")});
  };
  generate_crds("2Mi");
  EXPECT_THAT(apply_crd("prometheuses.monitoring.coreos.com").err,
              ::testing::HasSubstr("metadata.annotations: Too long"));

  const Value results = generate_crds("256Ki");
  ASSERT_GE(results["truncated"].items().size(), 3);
  for (const Value& summary : results["truncated"].items()) {
    const ProgramOutput output = apply_crd(summary["crd"].text());
    ASSERT_EQ(output.code, 0) << output;
    const Value crd = output.parse_stdout();
    std::size_t annotation_bytes = 0;
    for (const auto& [key, value] : crd["metadata"]["annotations"].members())
      annotation_bytes += key.size() + value.text().size();
    EXPECT_EQ(annotation_bytes, summary["bytes"].integer());
  }
}

}  // namespace
}  // namespace crdsmith::testing
