#include "soak/cluster.hpp"

#include "encoding/json/json.hpp"

namespace crdsmith::testing::soak {

using namespace std::chrono_literals;

Cluster::Cluster() : ports_{plane_.get_port(), plane_.add_server()} {
  for (std::size_t i = 0; i < kServerCount; ++i) {
    servers_.at(i) = std::make_unique<client::Transport>(plane_.make_connection(ports_.at(i)));
  }
  // An API server's Lease is named after its host, so the two servers share one. This object
  // simulates the Lease of a second host.
  const Value lease = from_yaml(R"(
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: second-server, labels: {apiserver.kubernetes.io/identity: kube-apiserver}}
spec: {renewTime: "2100-01-01T00:00:00.000000Z", leaseDurationSeconds: 3600}
)");
  value_or_throw(plane_.get_admin_client().execute_request(
      {.method = "POST",
       .path = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases",
       .body = to_json(lease)}));
}

client::ApiResponse Cluster::send_request_once(std::size_t index, const client::Request& request) {
  const std::vector<std::string> headers = {
      std::string("Authorization: Bearer ") + ControlPlane::kAdminToken,
      "Content-Type: " + request.content_type, "User-Agent: soak"};
  const client::HttpResponse response =
      get_transport(index)
          .start_request({request.method, request.format_target(), headers, request.body,
                          std::make_shared<client::Credentials>(), 70s})
          .wait_for_response();
  if (response.error != client::HttpResponse::TransportError::None) return {};
  return {.status_code = response.status_code,
          .body = parse_json(response.body, "").value_or(Value())};
}

bool Cluster::restart_server(std::size_t index) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_restart_) return false;
  if (restarting_.valid()) {
    if (restarting_.wait_for(0s) != std::future_status::ready) return false;
    restarting_.get();
  }
  next_restart_ = Clock::now() + 30s;
  restarting_ =
      std::async(std::launch::async, [this, index] { plane_.restart_server(ports_.at(index)); });
  return true;
}

void Cluster::wait_for_restart() {
  const std::scoped_lock lock(mutex_);
  if (restarting_.valid()) restarting_.get();
}

}  // namespace crdsmith::testing::soak
