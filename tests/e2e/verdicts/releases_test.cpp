#include <fmt/format.h>

#include "e2e/cluster_test.hpp"
#include "e2e/verdicts/causes.hpp"
#include "e2e/verdicts/release_probes.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/crd/warnings.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::testing {
namespace {

Value make_probe_object(const schema::Crd& crd, const std::string& key, const ReleaseProbe& probe) {
  return Value::map({{"apiVersion", crd.get_api_version("v1")},
                     {"kind", crd.get_spec()["names"]["kind"]},
                     {"metadata", Value::map({{"name", "probe"}})},
                     {"spec", from_yaml(fmt::format("{{{}: {}}}", key, probe.value))}});
}

// Returns the errors of the CRD of `probe` or, if there are none, of its object.
Causes predict_probe_causes(const ReleaseProbe& probe, k8s::KubernetesVersion version) {
  Value document = probe.make_crd();
  Causes causes = get_causes(validation::check_crd(schema::Crd(document), version));
  if (!causes.empty() || probe.value.empty()) return causes;
  Value& spec = get_root_schema(document).ensure("properties").ensure("spec");
  spec = Value::map(
      {{"type", "object"}, {"properties", Value::map({{"f", spec["properties"]["f"]}})}});
  // The installed CRD contains the CEL validation rules of other probes, so a blocking error also
  // reports that CEL validation was skipped.
  spec.ensure("x-kubernetes-validations") = from_yaml("[{rule: 'true'}]");
  const schema::Crd crd(document);
  Value object = make_probe_object(crd, "f", probe);
  return get_causes(validation::Validator(crd, "v1", version).admit(object));
}

// Returns the API server's errors for each of `probes`, in the form of `predict_probe_causes`.
std::vector<Causes> run_release_probes(const ControlPlane& plane, const Widgets& widgets,
                                       std::span<const ReleaseProbe> probes) {
  const auto create_as_dry_run = [&](const std::string& path, const Value& object) {
    return get_causes(value_or_throw(plane.get_admin_client().send_request(
        {"POST", path, {{"dryRun", "All"}, {"fieldValidation", "Strict"}}, to_json(object)})));
  };
  // One CRD has the schemas of all probes, since installing a CRD takes seconds.
  Value document = widgets.build_crd({{"v1"}}, "v1");
  Value& fields =
      get_root_schema(document).ensure("properties").ensure("spec").ensure("properties");
  const auto format_key = [](std::size_t index) { return fmt::format("probe{}f", index); };
  std::vector<Causes> results(probes.size());
  for (std::size_t index = 0; index < probes.size(); ++index) {
    results[index] = create_as_dry_run("/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                                       probes[index].make_crd());
    if (results[index].empty() && !probes[index].value.empty())
      fields.ensure(format_key(index)) = from_yaml(probes[index].schema);
  }
  widgets.install_crd(document);
  const schema::Crd crd(document);
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const std::string key = format_key(index);
    if (fields.find(key) == nullptr) continue;
    for (const std::string& cause :
         create_as_dry_run(widgets.get_resource("v1").format_path("default"),
                           make_probe_object(crd, key, probes[index])))
      results[index].insert(replace_all(cause, key, "f"));
  }
  return results;
}

TEST(ReleaseProbes, ChangeTheirResultInTheReleaseOfTheirRow) {
  for (const ReleaseProbe& probe : get_release_probes()) {
    const k8s::KubernetesVersion first = probe.get_first_version();
    EXPECT_NE(predict_probe_causes(probe, {first.minor - 1}), predict_probe_causes(probe, first))
        << probe.schema;
  }
}

TEST(ReleaseProbes, CoverEachRowThatNoOtherTestCovers) {
  using enum k8s::Change;
  // VerdictTest covers writes to /status, Releases.SendThePredictedWarnings covers the warnings,
  // and CelLibraries covers the run-time costs. The cost estimation tests cover
  // CostOfLibraryEquality and all later enumerators.
  std::set<k8s::Change> covered = {
      StatusErrorPaths,    StatusRatcheting,    FinalizerPathWarning,    UnrecognizedFormatWarning,
      NonScalarSetWarning, CelOptionalCostSize, CelOptionalUnitCostSize, CelAffixCost};
  for (const ReleaseProbe& probe : get_release_probes()) covered.insert(probe.change);
  for (std::uint8_t index = 0; k8s::Change{index} < CostOfLibraryEquality; ++index)
    EXPECT_TRUE(covered.contains(k8s::Change{index})) << "enumerator " << int{index};
}

class Releases : public ClusterTest {
 protected:
  // Returns the Warning headers of the response to a create request, without duplicates.
  std::set<std::string> get_server_warnings(const std::string& path, const Value& object) const {
    const ProgramOutput output = run_program(
        {"kubectl", "create", "--raw", path + "?dryRun=All", "-f", save_document(object)},
        get_tool_environment());
    EXPECT_EQ(output.code, 0) << output.err;
    return {std::from_range, split_nonempty_parts(replace_all(output.err, "Warning: ", ""), '\n')};
  }

  static std::set<std::string> format_warnings(const validation::FieldErrorList& warnings) {
    return {std::from_range, warnings | std::views::transform(validation::format_with_field)};
  }
};

TEST_F(Releases, ReturnThePredictedErrorsForEachProbe) {
  const std::span<const ReleaseProbe> probes = get_release_probes();
  const std::vector<Causes> results = run_release_probes(plane_, widgets_, probes);
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const Causes predicted = predict_probe_causes(probes[index], get_server_version());
    // The API server's error for this change prints its internal syntax tree.
    EXPECT_TRUE(probes[index].change == k8s::Change::CelChainedOptionalMaps
                    ? predicted.empty() == results[index].empty()
                    : predicted == results[index])
        << probes[index].schema << "\nours:   " << ::testing::PrintToString(predicted)
        << "\nserver: " << ::testing::PrintToString(results[index]);
  }
}

TEST_F(Releases, SendThePredictedWarnings) {
  Value document = widgets_.build_crd({{"v1alpha1", R"(
      a: {type: string, format: url}, b: {type: string, format: k8s-short-name},
      c: {type: integer, format: uint32}, d: {type: integer, format: int32},
      e: {type: number, format: int64}, f: {type: boolean, format: date},
      g: {x-kubernetes-int-or-string: true, format: int-or-string, not: {format: other}},
      h: {type: array, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic}},
      i: {type: object, additionalProperties: {type: string, format: url}})"},
                                       {"v1beta1"},
                                       {"v1"},
                                       {"v2"},
                                       {"v3", "a: {type: string}", false},
                                       {"v4"}},
                                      "v1");
  const auto versions = document.ensure("spec").ensure("versions").items();
  for (const std::size_t index : {0, 1, 5}) versions[index].ensure("deprecated") = true;
  versions[1].ensure("deprecationWarning") = "use \"v1\"";
  const schema::Crd crd(document);
  EXPECT_EQ(
      format_warnings(validation::get_crd_warnings(crd, get_server_version())),
      get_server_warnings("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", document));

  widgets_.install_crd(document);
  for (const char* version : {"v1alpha1", "v1beta1", "v1", "v4"}) {
    Value object = widgets_.build_object(version, "w", "{}");
    object.ensure("metadata") =
        from_yaml(R"({name: w, finalizers: [a, a.b, a.b/c, orphan], ownerReferences: [
        &owner {apiVersion: v1, kind: A, name: a, uid: a}, *owner, *owner]})");
    const std::set<std::string> expected =
        get_server_warnings(widgets_.get_resource(version).format_path("default"), object);
    validation::FieldErrorList warnings =
        validation::Validator(crd, version, get_server_version()).admit(object);
    if (auto deprecation = validation::get_deprecation_warning(crd, version))
      warnings.push_back(*std::move(deprecation));
    EXPECT_EQ(format_warnings(warnings), expected);
    EXPECT_EQ(expected.size(), std::string_view(version) == "v1" ? 3 : 4);
  }
}

// An API server can emulate the three previous releases, but only for version-gated behavior. The
// test emulates a release only if such behavior changes in that release or the next one.
TEST_F(Releases, AcceptThePredictedProbesWhenEmulated) {
  constexpr int kEmulatedCount = 3;
  std::vector<ReleaseProbe> probes(std::from_range, get_release_probes());
  std::erase_if(probes,
                [](const ReleaseProbe& probe) { return probe.gate == ReleaseProbe::Gate::None; });
  const int binary_minor = get_server_version().minor;
  for (int minor = binary_minor - kEmulatedCount; minor < binary_minor; ++minor) {
    const k8s::KubernetesVersion version{minor};
    if (std::ranges::none_of(probes, [&](const ReleaseProbe& probe) {
          return k8s::KubernetesVersionRange{version, {minor + 1}}.contains(
              probe.get_first_version());
        }))
      continue;
    const ControlPlane plane({"--emulated-version=" + version.to_string()});
    const std::vector<Causes> results =
        run_release_probes(plane, Widgets(plane, "emulated.example.com"), probes);
    for (std::size_t index = 0; index < probes.size(); ++index) {
      EXPECT_EQ(predict_probe_causes(probes[index], version).empty(), results[index].empty())
          << version.to_string() << ": " << probes[index].schema;
    }
  }
}

}  // namespace
}  // namespace crdsmith::testing
