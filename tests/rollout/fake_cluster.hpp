#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "support/cluster/widgets.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {

class FakeApiClient : public client::ApiClient {
 public:
  Result<client::ApiResponse> send_request(const client::Request& request) override {
    const std::scoped_lock lock(mutex_);
    requests.push_back(request);
    return handler(request);
  }
  Result<client::HttpTransfer> open_stream(const client::Request&) override {
    return make_incomplete_error("the fake has no watch");
  }
  std::size_t get_concurrency() const override { return 1; }

  std::function<client::ApiResponse(const client::Request&)> handler = [](const client::Request&) {
    return client::ApiResponse{.status_code = 200, .body = from_yaml("items: []")};
  };
  std::vector<client::Request> requests;

 private:
  std::mutex mutex_;
};

// `sleep_until` advances the time without blocking.
class FakeClock : public rollout::Clock {
 public:
  rollout::TimePoint now() const override { return time; }
  void sleep_until(rollout::TimePoint deadline, const std::stop_token&) override {
    time = std::max(time, deadline);
  }

  rollout::TimePoint time;
};

class MemoryBackup : public rollout::BackupSink {
 public:
  Result<> check_write_access() const override { return {}; }
  Result<> save(Value object) override {
    objects.push_back(std::move(object));
    return {};
  }
  std::string get_location() const override { return "memory"; }

  std::vector<Value> objects;
};

struct FakeCluster {
  FakeApiClient client;
  FakeClock clock;
  MemoryBackup backup;
  rollout::RolloutContext context{client, clock, {}, backup};
};

// Returns a Widget CRD with the defaults and status that the API server sets.
inline schema::Crd make_live_crd(const std::vector<Version>& versions,
                                 const std::string& storage_version,
                                 const std::vector<std::string>& stored_versions = {}) {
  Value crd = make_crd("example.com", "Widget", versions, storage_version);
  crd.ensure("spec").ensure("conversion").ensure("strategy") = "None";
  crd.ensure("spec").ensure("names") =
      from_yaml("{kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}");
  crd.ensure("status") = from_yaml("conditions: [{type: Established, status: 'True'}]");
  crd.ensure("status").ensure("storedVersions") = Value::list_of(
      stored_versions.empty() ? std::vector<std::string>{storage_version} : stored_versions);
  return schema::Crd(std::move(crd));
}

inline schema::Crd copy_crd_with_webhook(const schema::Crd& crd) {
  Value document = crd.get_document();
  document.ensure("spec").ensure("conversion").ensure("strategy") = "Webhook";
  return schema::Crd(std::move(document));
}

}  // namespace crdsmith::testing
