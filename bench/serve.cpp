#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <optional>

#include "base/thread_pool.hpp"
#include "benchmarks.hpp"
#include "encoding/json/json.hpp"
#include "measure.hpp"
#include "support/cluster/webhook_process.hpp"
#include "support/cluster/widgets.hpp"
#include "support/network/tcp_proxy.hpp"

namespace crdsmith::bench {
namespace {

using testing::from_yaml;
using testing::value_or_throw;

constexpr int kServeRoundCount = 5;
constexpr std::size_t kConnectionCount = 2;

// bench/baseline/webhook implements the same conversion in Go.
constexpr const char* kRules = R"(apiVersion: crdsmith/v1
kind: Rules
crd: routes.example.com
versions:
  - from: v1alpha1
    to: v1
    steps:
      - rename: {from: spec.host, to: spec.endpoint.host}
      - rename: {from: spec.port, to: spec.endpoint.port}
      - rename: {from: spec.replicas, to: spec.size}
      - rename: {from: "spec.backends[*].ip", to: "spec.backends[*].address"}
      - rename: {from: status.ready, to: status.available}
)";

Value make_route_crd() {
  const auto spec = [](std::string_view fields, std::string_view address) {
    return fmt::format(
        "{}, selector: {{type: object, additionalProperties: {{type: string}}}}, "
        "backends: {{type: array, items: {{type: object, properties: "
        "{{name: {{type: string}}, {}: {{type: string}}, weight: {{type: integer}}}}}}}}",
        fields, address);
  };
  Value crd = testing::make_crd(
      "example.com", "Route",
      {{"v1alpha1",
        spec("host: {type: string}, port: {type: integer}, replicas: {type: integer}", "ip")},
       {"v1", spec("size: {type: integer}, endpoint: {type: object, properties: "
                   "{host: {type: string}, port: {type: integer}}}",
                   "address")}},
      "v1");
  for (Value& version : crd.ensure("spec").ensure("versions").items()) {
    Value status = from_yaml(R"(conditions: {type: array, items: {type: object, properties: {
        type: {type: string}, status: {type: string}, reason: {type: string},
        message: {type: string}, lastTransitionTime: {type: string}}}})");
    status.ensure(version["name"] == "v1" ? "available" : "ready") = from_yaml("{type: integer}");
    Value& fields = version.ensure("schema").ensure("openAPIV3Schema").ensure("properties");
    fields.ensure("status").ensure("properties") = status;
  }
  return crd;
}

Value make_old_route(int number) {
  return from_yaml(replace_all(R"(
apiVersion: example.com/v1alpha1
kind: Route
metadata:
  name: route-#
  namespace: team-#
  uid: 3f0c9a52-7d41-4b8e-9c55-2e6f1a7b0d34
  resourceVersion: "48213"
  generation: 3
  creationTimestamp: "2026-03-01T10:00:00Z"
  labels: {app.kubernetes.io/name: shop, app.kubernetes.io/instance: shop-#}
  managedFields:
    - {manager: kubectl, operation: Apply, apiVersion: example.com/v1alpha1, fieldsType: FieldsV1,
       time: "2026-03-01T10:00:00Z", fieldsV1: {
         "f:metadata": {"f:labels": {"f:app.kubernetes.io/name": {}, "f:app.kubernetes.io/instance": {}}},
         "f:spec": {"f:host": {}, "f:port": {}, "f:replicas": {}, "f:backends": {},
                    "f:selector": {"f:app": {}, "f:tier": {}}}}}
    - {manager: operator, operation: Update, apiVersion: example.com/v1alpha1, fieldsType: FieldsV1,
       time: "2026-03-01T10:00:05Z", subresource: status,
       fieldsV1: {"f:status": {".": {}, "f:ready": {}, "f:conditions": {}}}}
spec:
  host: shop-#.example.com
  port: 8443
  replicas: 3
  selector: {app: shop, tier: web}
  backends:
    - {name: blue, ip: 10.0.0.1, weight: 80}
    - {name: green, ip: 10.0.0.2, weight: 15}
    - {name: canary, ip: 10.0.0.3, weight: 5}
status:
  ready: 3
  conditions:
    - {type: Ready, status: "True", reason: Serving, message: All backends answer,
       lastTransitionTime: "2026-03-01T10:00:05Z"}
    - {type: Accepted, status: "True", reason: Valid, message: The route is valid,
       lastTransitionTime: "2026-03-01T10:00:01Z"}
)",
                               "#", std::to_string(number)));
}

struct WebhookTarget {
  pid_t process;
  int port;
  std::string ca_file;

  double get_cpu_seconds() const {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) {
      throw std::runtime_error("the webhook process has exited");
    }
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  double get_memory_megabytes(std::string_view field) const {
    const std::string status = value_or_throw(read_file(fmt::format("/proc/{}/status", process)));
    return std::stod(status.substr(status.find(field) + field.size())) / 1024;
  }

  Value convert_objects(const std::string& review) const {
    const std::string body = testing::TlsClient(port, ca_file).send_post(review).body;
    return value_or_throw(parse_json(body, "answer"))["response"]["convertedObjects"];
  }
};

struct LoadResult {
  double cpu_seconds;  // CPU time per ConversionReview.
  double p99_seconds;
};

// Each keep-alive connection sends `review` again after it has received the previous response.
LoadResult generate_load(const WebhookTarget& target, const std::string& review,
                         std::size_t reviews_per_connection) {
  const std::string request = testing::format_post_header(review.size()) + review;
  std::vector<testing::TlsClient> clients;
  clients.reserve(kConnectionCount);
  while (clients.size() < kConnectionCount) clients.emplace_back(target.port, target.ca_file);
  std::vector<double> seconds(kConnectionCount * reviews_per_connection);
  const double cpu_before = target.get_cpu_seconds();
  for_each_index(kConnectionCount, kConnectionCount, [&](std::size_t client) {
    for (double& latency :
         std::span(seconds).subspan(client * reviews_per_connection, reviews_per_connection)) {
      const Clock::time_point start = Clock::now();
      clients[client].send_bytes(request);
      const testing::RawResponse response = clients[client].receive_response();
      if (response.code != 200 || response.body.size() < review.size() / 2) return;
      latency = std::chrono::duration<double>(Clock::now() - start).count();
    }
  });
  const double cpu = target.get_cpu_seconds() - cpu_before;
  std::ranges::sort(seconds);
  if (seconds.front() == 0) throw std::runtime_error("a review failed");
  return {cpu / static_cast<double>(seconds.size()), seconds[seconds.size() * 99 / 100]};
}

double get_median(std::vector<LoadResult> loads, double LoadResult::* metric) {
  std::ranges::sort(loads, {}, metric);
  return loads[loads.size() / 2].*metric;
}

void compare_webhook_performance(int objects, std::size_t reviews_per_connection) {
  std::vector<Value> routes;
  routes.reserve(objects);
  for (int i = 0; i < objects; ++i) routes.push_back(make_old_route(i));
  const std::string review = testing::format_conversion_review(routes, "example.com/v1");

  testing::WebhookProcess webhook(make_route_crd(), kRules);
  webhook.start_server();
  const int port = testing::find_free_port();
  const testing::Program baseline(
      {get_build_path("webhook"), std::to_string(port), webhook.get_files().get_path()});
  testing::wait_until("the baseline", [&] { return bool(testing::connect_to_loopback(port)); });
  const WebhookTarget crdsmith_target{webhook.get_program().get_pid(), webhook.get_port(),
                                      webhook.get_ca_file()};
  const WebhookTarget peer_target{baseline.get_pid(), port, webhook.get_ca_file()};
  const Value converted = crdsmith_target.convert_objects(review);
  if (converted.items().size() != routes.size() ||
      converted != peer_target.convert_objects(review)) {
    throw std::runtime_error("the baseline converts differently");
  }

  std::vector<LoadResult> our_loads;
  std::vector<LoadResult> peer_loads;
  for (int round = 0; round < kServeRoundCount; ++round) {
    our_loads.push_back(generate_load(crdsmith_target, review, reviews_per_connection));
    peer_loads.push_back(generate_load(peer_target, review, reviews_per_connection));
  }
  const auto print = [&](std::string_view metric_name, std::string_view unit, double crdsmith_value,
                         double peer_value) {
    fmt::println(
        "| Reviews of {0}, {1} | {2:.3g} {3} | controller-runtime | {4:.3g} {3} | {5:.2f}x |",
        format_count(objects, "object"), metric_name, crdsmith_value, unit, peer_value,
        peer_value / crdsmith_value);
  };
  print("CPU for each object", "µs",
        get_median(our_loads, &LoadResult::cpu_seconds) * 1e6 / objects,
        get_median(peer_loads, &LoadResult::cpu_seconds) * 1e6 / objects);
  print("p99 latency", "ms", get_median(our_loads, &LoadResult::p99_seconds) * 1e3,
        get_median(peer_loads, &LoadResult::p99_seconds) * 1e3);
  print("peak memory", "MB", crdsmith_target.get_memory_megabytes("VmHWM:"),
        peer_target.get_memory_megabytes("VmHWM:"));
  print("memory without code", "MB", crdsmith_target.get_memory_megabytes("RssAnon:"),
        peer_target.get_memory_megabytes("RssAnon:"));
  std::fflush(stdout);
}

}  // namespace

void measure_serve() {
  compare_webhook_performance(1, 2000);
  compare_webhook_performance(500, 50);
}

}  // namespace crdsmith::bench
