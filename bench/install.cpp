#include <fmt/format.h>

#include "benchmarks.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "measure.hpp"
#include "schema/manifests.hpp"
#include "support/cluster/widgets.hpp"

namespace crdsmith::bench {
namespace {

constexpr std::size_t kInstalledCrdCount = 80;

std::vector<Value> make_synthetic_crds() {
  std::string fields;
  for (int i = 0; i < 100; ++i) {
    fields += fmt::format("field{}: {{type: string, description: {}}}, ", i, std::string(150, 'd'));
  }
  std::vector<Value> crds;
  crds.reserve(kInstalledCrdCount);
  for (std::size_t i = 0; i < kInstalledCrdCount; ++i) {
    crds.push_back(
        testing::make_crd(fmt::format("g{}.example.com", i), "Widget", {{"v1", fields}}, "v1"));
  }
  return crds;
}

std::vector<Value> sample_crds(const std::string& directory) {
  const auto all =
      testing::value_or_throw(schema::read_manifests(std::vector<std::string>{directory})).crds;
  const std::size_t count = std::min(kInstalledCrdCount, all.size());
  std::vector<Value> crds;
  crds.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    crds.push_back(all[i * all.size() / count].crd.get_document());
  return crds;
}

}  // namespace

void measure_install(const std::string& crd_directory) {
  const std::vector<Value> crds =
      crd_directory.empty() ? make_synthetic_crds() : sample_crds(crd_directory);
  const testing::TemporaryDirectory directory;
  for (Value crd : crds) {
    crd.erase("status");
    directory.write_file(k8s::format_object_name(crd) + ".json", to_json(crd));
  }
  const auto measure_on_new_cluster = [&](const std::vector<std::vector<std::string>>& commands) {
    const testing::ControlPlane plane;
    Cost total;
    for (std::vector<std::string> command : commands) {
      command.append_range(std::vector<std::string>{"-f", directory.get_path()});
      const Cost cost =
          measure_process(command, {{"KUBECONFIG", plane.write_kubeconfig()},
                                    {"KUBECACHEDIR", plane.get_files().get_path("cache")}});
      total = {total.seconds + cost.seconds, std::max(total.peak_megabytes, cost.peak_megabytes)};
    }
    return total;
  };
  const auto costs = compare_costs(
      3, {[&] { return measure_on_new_cluster({{kCrdsmith, "apply"}}); },
          [&] {
            return measure_on_new_cluster({{"kubectl", "apply", "--server-side"},
                                           {"kubectl", "wait", "--for=condition=Established"}});
          }});
  print_row(fmt::format("Install {} {} CRDs until Established", crds.size(),
                        crd_directory.empty() ? "synthetic" : "real"),
            costs[0], "kubectl apply and wait", costs[1]);
}

}  // namespace crdsmith::bench
