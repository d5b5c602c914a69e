#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "base/thread_pool.hpp"
#include "benchmarks.hpp"
#include "client/pager.hpp"
#include "encoding/json/json.hpp"
#include "measure.hpp"
#include "support/cluster/widgets.hpp"
#include "support/network/tcp_proxy.hpp"

namespace crdsmith::bench {
namespace {

using namespace std::chrono_literals;
using testing::value_or_throw;

constexpr std::size_t kTypicalObjectCount = 2000;
constexpr std::size_t kLargeObjectCount = 50000;

constexpr const char* kMigrationFields = R"(
  size: {type: integer},
  ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
          items: {type: object, required: [name],
                  properties: {name: {type: string}, port: {type: integer}, host: {type: string}}}},
  settings: {type: object, additionalProperties: {type: string}})";

// Returns a spec for which the object size is about 3 KB, including metadata and managedFields.
std::string format_migration_spec() {
  std::string ports;
  std::string settings;
  for (int i = 0; i < 8; ++i) {
    ports += fmt::format(
        "{{name: port-{0}, port: 808{0}, host: backend-{0}.shop.svc.cluster.local}},", i);
  }
  for (int i = 0; i < 16; ++i) settings += fmt::format("setting-{}: {},", i, std::string(48, 'v'));
  return fmt::format("{{size: 3, ports: [{}], settings: {{{}}}}}", ports, settings);
}

enum class TimedPhases : std::uint8_t { WritesOnly, ListAndWrites };

// A new cluster whose objects are stored as v1alpha1, six seconds after the storage version changed
// to v1.
class UnmigratedCluster {
 public:
  explicit UnmigratedCluster(std::size_t count) : count_(count) {
    const std::vector<testing::Version> versions = {{"v1alpha1", kMigrationFields},
                                                    {"v1", kMigrationFields}};
    widgets_.install_crd(widgets_.build_crd(versions, "v1alpha1"));
    widgets_.apply_widgets("v1alpha1", count, format_migration_spec());
    widgets_.install_crd(widgets_.build_crd(versions, "v1"));
    // The API server fills its watch cache on the first read, which is excluded from the
    // measurement.
    value_or_throw(plane_.get_admin_client().execute_request(
        {.path = widgets_.get_resource("v1").format_path(),
         .query = {{"limit", "1"}, {"resourceVersion", "0"}, {"labelSelector", "none"}}}));
    std::this_thread::sleep_for(6s);
  }

  Cost measure_crdsmith(Duration round_trip) {
    return measure_migration_with_latency(round_trip, [&](const std::string& kubeconfig) {
      return std::vector<std::string>{kCrdsmith, "migrate", "--kubeconfig", kubeconfig,
                                      widgets_.get_crd_name()};
    });
  }

  Cost measure_baseline(Duration round_trip) {
    return measure_migration_with_latency(round_trip, [&](const std::string& kubeconfig) {
      return std::vector<std::string>{get_build_path("baseline"), kubeconfig,
                                      widgets_.get_crd_name()};
    });
  }

  // Measures the minimum set of API requests: one list, and updates whose responses are not parsed.
  Cost measure_raw_put_requests(TimedPhases timed) {
    Clock::time_point start = Clock::now();
    constexpr std::size_t kInFlight = 32;
    const client::Resource resource = widgets_.get_resource("v1");
    std::vector<std::pair<std::string, std::string>> writes;
    for (Value& object : value_or_throw(client::list_all_objects(plane_.get_admin_client(),
                                                                 {.path = resource.format_path()}))
                             .items) {
      for (Value& entry : object.ensure("metadata").ensure("managedFields").items()) {
        entry.ensure("apiVersion") = resource.api_version;
      }
      writes.emplace_back(resource.format_object_path(object) + "?fieldValidation=Ignore",
                          to_json(object));
    }
    client::Transport transport(plane_.make_connection());
    const auto no_certificate = std::make_shared<client::Credentials>();
    const std::vector<std::string> headers = {
        "Content-Type: application/json", "User-Agent: bench",
        fmt::format("Authorization: Bearer {}", testing::ControlPlane::kAdminToken)};
    if (timed == TimedPhases::WritesOnly) start = Clock::now();
    for_each_index(writes.size(), kInFlight, [&](std::size_t i) {
      transport.start_request({"PUT", writes[i].first, headers, writes[i].second, no_certificate})
          .wait_for_response();
    });
    return verify_migration({std::chrono::duration<double>(Clock::now() - start).count()});
  }

 private:
  Cost measure_migration_with_latency(
      Duration round_trip,
      const std::function<std::vector<std::string>(const std::string&)>& command) {
    testing::TcpProxy proxy({.target_port = plane_.get_port()});
    proxy.set_delay(round_trip / 2);
    return verify_migration(
        measure_process(command(plane_.write_kubeconfig(round_trip > 0s ? proxy.get_port() : 0))));
  }

  Cost verify_migration(Cost cost) const {
    if (std::cmp_not_equal(widgets_.count_stored_versions()["v1"], count_)) {
      throw std::runtime_error("etcd still contains objects stored as v1alpha1");
    }
    return cost;
  }

  std::size_t count_;
  testing::ControlPlane plane_;
  testing::Widgets widgets_{plane_, "bench.example.com"};
};

}  // namespace

void measure_network_migration() {
  const auto costs = compare_costs(
      1, {[] { return UnmigratedCluster(kTypicalObjectCount).measure_crdsmith(20ms); },
          [] { return UnmigratedCluster(kTypicalObjectCount).measure_baseline(20ms); }});
  print_row("Migrate 2,000 objects, 20 ms round trip", costs[0], "Go baseline", costs[1]);
}

void measure_loopback_migration() {
  const auto costs =
      compare_costs(5, {[] { return UnmigratedCluster(kTypicalObjectCount).measure_crdsmith(0s); },
                        [] { return UnmigratedCluster(kTypicalObjectCount).measure_baseline(0s); },
                        [] {
                          return UnmigratedCluster(kTypicalObjectCount)
                              .measure_raw_put_requests(TimedPhases::ListAndWrites);
                        },
                        [] {
                          return UnmigratedCluster(kTypicalObjectCount)
                              .measure_raw_put_requests(TimedPhases::WritesOnly);
                        }});
  print_row("Migrate 2,000 objects on loopback", costs[0], "Go baseline", costs[1]);
  print_row("Migrate 2,000 objects on loopback", costs[0], "One list and bare PUTs", costs[2]);
  print_row("Migrate 2,000 objects on loopback", costs[0], "Bare PUTs alone", costs[3]);
}

void measure_large_migration() {
  Cost typical = UnmigratedCluster(kTypicalObjectCount).measure_crdsmith(0s);
  typical.seconds *= static_cast<double>(kLargeObjectCount) / kTypicalObjectCount;
  print_row("Migrate 50,000 objects on loopback",
            UnmigratedCluster(kLargeObjectCount).measure_crdsmith(0s), "Its own rate on 2,000",
            typical);
}

}  // namespace crdsmith::bench
