#include <fmt/format.h>

#include <algorithm>

#include "base/thread_pool.hpp"
#include "benchmarks.hpp"
#include "client/pager.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "measure.hpp"
#include "support/cluster/dependent.hpp"
#include "support/cluster/widgets.hpp"

namespace crdsmith::bench {
namespace {

using testing::value_or_throw;

constexpr std::size_t kDependentCount = 20000;
constexpr std::size_t kOwnerCount = 100;
constexpr std::size_t kCrdCount = 600;
constexpr std::size_t kConcurrency = 32;

class BenchCluster {
 public:
  // Installs a CRD of `group` whose only version is v1alpha1, and returns the custom resources of
  // that CRD.
  std::vector<Value> install_owner_crd(const std::string& group) const {
    const testing::Widgets widgets(plane, group);
    widgets.install_crd(widgets.build_crd({{"v1alpha1"}}, "v1alpha1"));
    widgets.apply_widgets("v1alpha1", kOwnerCount);
    return value_or_throw(
               client::list_all_objects(plane.get_admin_client(),
                                        {.path = widgets.get_resource("v1alpha1").format_path()}))
        .items;
  }

  Cost measure_command(const std::vector<std::string>& command) const {
    return measure_process(command, {{"KUBECONFIG", plane.write_kubeconfig()},
                                     {"KUBECACHEDIR", plane.get_files().get_path("cache")}});
  }

  // --settle skips the fixed delays, which do not depend on the size of the cluster.
  Cost measure_upgrade(const std::string& group, const std::string& dependents) const {
    const std::string file = plane.get_files().write_file(
        "crd.json", to_json(testing::make_crd(group, "Widget", {{"v1"}}, "v1")));
    return measure_command(
        {kCrdsmith, "upgrade", "-f", file, "--settle=0", "--dependents", dependents});
  }

  testing::ControlPlane plane;
};

// Measures the minimum set of API requests: one metadata list, and one patch for each dependent.
Cost measure_raw_patch_requests(const testing::ControlPlane& plane) {
  const Clock::time_point start = Clock::now();
  const client::Resource resource{"v1", "configmaps"};
  std::vector<Value> dependents =
      value_or_throw(client::list_all_objects(
                         plane.get_admin_client(),
                         client::make_list_request(resource, client::ListDetail::MetadataOnly)))
          .items;
  std::erase_if(dependents, [](const Value& object) {
    return object["metadata"]["ownerReferences"].is_null();
  });
  if (!std::ranges::all_of(dependents, [](const Value& object) {
        return object["metadata"]["ownerReferences"].items()[0]["apiVersion"].text().ends_with(
            "/v1");
      })) {
    throw std::runtime_error("the upgrade left ownerReferences at v1alpha1");
  }
  for_each_index(dependents.size(), kConcurrency, [&](std::size_t i) {
    Value patch;
    Value& references = patch.ensure("metadata").ensure("ownerReferences") =
        dependents[i]["metadata"]["ownerReferences"];
    references.items()[0].ensure("apiVersion") = "bench.example.com/v2";
    value_or_throw(plane.get_admin_client().execute_request(
        {.method = "PATCH",
         .path = resource.format_object_path(dependents[i]),
         .body = to_json(patch),
         .content_type = client::kMergePatch}));
  });
  return {std::chrono::duration<double>(Clock::now() - start).count()};
}

}  // namespace

void measure_many_dependents() {
  const BenchCluster cluster;
  const std::vector<Value> owners = cluster.install_owner_crd("bench.example.com");
  for_each_index(kDependentCount, kConcurrency, [&](std::size_t i) {
    const testing::Dependent dependent(cluster.plane, "configmaps", fmt::format("d{}", i),
                                       {owners[i % owners.size()]});
  });
  const auto costs = compare_costs(
      1, {[&] { return cluster.measure_command({kCrdsmith, "status"}); },
          [&] {
            return cluster.measure_command({"kubectl", "get", "configmaps", "-A", "-o", "name"});
          }});
  print_row("`status`, 20,000 dependents", costs[0], "kubectl get of that one type", costs[1]);
  const Cost upgrade = cluster.measure_upgrade("bench.example.com", "all");
  print_row("`upgrade`, 20,000 dependents", upgrade, "One list and bare patches",
            measure_raw_patch_requests(cluster.plane));
}

void measure_many_crds() {
  const BenchCluster cluster;
  const testing::TemporaryDirectory directory;
  std::vector<std::string> types;
  for (std::size_t i = 0; i < kCrdCount; ++i) {
    const Value crd = testing::make_crd(fmt::format("g{}.example.com", i / 10),
                                        fmt::format("Kind{}", i), {{"v1"}}, "v1");
    types.push_back(k8s::format_object_name(crd));
    directory.write_file(types.back() + ".json", to_json(crd));
  }
  cluster.measure_command({kCrdsmith, "apply", "--timeout=10m", "-f", directory.get_path()});
  // The API server starts a watch cache on the first request for each type, which is excluded from
  // the measurement.
  cluster.measure_command({kCrdsmith, "status"});
  const auto costs =
      compare_costs(1, {[&] { return cluster.measure_command({kCrdsmith, "status"}); },
                        [&] {
                          return cluster.measure_command(
                              {"kubectl", "get", join_strings(types, ","), "-A", "-o", "name"});
                        }});
  print_row("`status`, 600 CRDs", costs[0], "kubectl get of those types", costs[1]);
  for (const char* group : {"scanned.example.com", "waived.example.com"})
    cluster.install_owner_crd(group);
  const Cost upgrade = cluster.measure_upgrade("scanned.example.com", "all");
  print_row("`upgrade` of one CRD among 600", upgrade, "With `--dependents none`",
            cluster.measure_upgrade("waived.example.com", "none"));
}

}  // namespace crdsmith::bench
