#include "rollout/cluster/cluster_info.hpp"

#include <algorithm>
#include <array>

#include "base/thread_pool.hpp"
#include "client/pager.hpp"

namespace crdsmith::rollout {
namespace {

// The API server cancels any create, update or patch after this timeout.
constexpr Duration kMaxWriteDuration = std::chrono::seconds(34);

bool matches_name(const Value& patterns, std::string_view name) {
  return std::ranges::any_of(patterns.items(), [&](const Value& item) {
    const std::string without_subresource = item.text().substr(0, item.text().find('/'));
    return without_subresource == "*" || without_subresource == name;
  });
}

// Ignores selectors, match conditions and bindings, which can only cause false positives.
bool matches_write_requests(const Value& rules, std::string_view group, std::string_view plural) {
  return std::ranges::any_of(rules.items(), [&](const Value& rule) {
    return matches_name(rule["apiGroups"], group) && matches_name(rule["resources"], plural) &&
           (matches_name(rule["operations"], "CREATE") ||
            matches_name(rule["operations"], "UPDATE"));
  });
}

std::vector<Duration> get_matching_timeouts(const std::vector<Value>& configurations,
                                            std::string_view group, std::string_view plural) {
  std::vector<Duration> timeouts;
  for (const Value& configuration : configurations) {
    for (const Value& webhook : configuration["webhooks"].items()) {
      if (!matches_write_requests(webhook["rules"], group, plural)) continue;
      const int call_count = webhook["reinvocationPolicy"].text() == "IfNeeded" ? 2 : 1;
      timeouts.emplace_back(std::chrono::seconds(call_count * webhook["timeoutSeconds"].integer()));
    }
  }
  return timeouts;
}

// Returns an empty list for a type that this release of Kubernetes lacks.
std::optional<std::vector<Value>> try_list_objects(client::ApiClient& client,
                                                   const client::Request& request) {
  std::vector<Value> items;
  for (client::Pager pager(client, request); !pager.is_done();) {
    auto page = pager.read_next_page();
    if (!page && page.error().http_status == client::ApiResponse::kNotFound) break;
    if (!page) return std::nullopt;
    items.append_range(*std::move(page));
  }
  return items;
}

}  // namespace

bool ClusterInfo::has_single_api_server() {
  load_leases_and_admission_configs();
  return server_leases_ && server_leases_->size() == 1;
}

bool ClusterInfo::has_matching_admission(std::string_view group, std::string_view plural) {
  load_leases_and_admission_configs();
  const auto has_webhook = [&](const Items& configurations) {
    return !configurations || !get_matching_timeouts(*configurations, group, plural).empty();
  };
  const auto has_policy = [&](const Items& policies) {
    return !policies || std::ranges::any_of(*policies, [&](const Value& policy) {
      return matches_write_requests(policy["spec"]["matchConstraints"]["resourceRules"], group,
                                    plural);
    });
  };
  return has_webhook(mutating_webhooks_) || has_webhook(validating_webhooks_) ||
         has_policy(mutating_policies_) || has_policy(validating_policies_);
}

Duration ClusterInfo::get_max_admission_latency(const schema::Crd& crd) {
  load_leases_and_admission_configs();
  if (!mutating_webhooks_ || !validating_webhooks_ || crd.has_conversion_webhook()) {
    return kMaxWriteDuration;
  }
  // The server calls validating webhooks in parallel, and mutating webhooks in sequence.
  Duration latency{};
  for (const Duration timeout :
       get_matching_timeouts(*validating_webhooks_, crd.get_group(), crd.get_plural())) {
    latency = std::max(latency, timeout);
  }
  for (const Duration timeout :
       get_matching_timeouts(*mutating_webhooks_, crd.get_group(), crd.get_plural())) {
    latency += timeout;
  }
  return std::min(latency, kMaxWriteDuration);
}

void ClusterInfo::load_leases_and_admission_configs() {
  std::call_once(load_once_, [&] {
    const std::string admission = "/apis/admissionregistration.k8s.io/v1/";
    const std::array<std::pair<Items*, client::Request>, 5> lists = {{
        {&server_leases_,
         {.path = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases",
          .query = {{"labelSelector", "apiserver.kubernetes.io/identity=kube-apiserver"}}}},
        {&mutating_webhooks_, {.path = admission + "mutatingwebhookconfigurations"}},
        {&validating_webhooks_, {.path = admission + "validatingwebhookconfigurations"}},
        {&mutating_policies_, {.path = admission + "mutatingadmissionpolicies"}},
        {&validating_policies_, {.path = admission + "validatingadmissionpolicies"}},
    }};
    for_each_index(lists.size(), lists.size(), [&](std::size_t i) {
      *lists.at(i).first = try_list_objects(client_, lists.at(i).second);
    });
  });
}

}  // namespace crdsmith::rollout
