#include "rollout/apply/establishment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "base/thread_pool.hpp"
#include "client/watch.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

bool is_ready(const schema::Crd& crd) {
  return is_established(crd) &&
         crd.get_document()["status"]["acceptedNames"] == crd.get_spec()["names"];
}

class EstablishmentWatcher {
 public:
  explicit EstablishmentWatcher(const std::vector<const schema::Crd*>& written) {
    for (const schema::Crd* crd : written) {
      if (!is_ready(*crd)) pending_.emplace(crd->get_name(), crd);
      revision_ = std::max(revision_, get_revision(crd->get_document()));
    }
  }

  std::map<std::string, Error> wait_for_all_crds(RolloutContext& context) && {
    if (pending_.empty()) return {};
    client::ApiClient& client = context.client;
    const Duration timeout = context.options.timeout;
    const Wait wait(
        context,
        pending_.size() == 1 ? pending_.begin()->first : format_count(pending_.size(), "CRD"),
        "the condition Established", timeout);
    read_pending_crds(client);
    Error error{
        Error::Kind::Incomplete,
        fmt::format("the CRD is not established after {}", format_duration(timeout)),
        "see its conditions with kubectl describe crd, or raise " + format_option("timeout")};
    if (const Result<> watched = watch_crds(client, wait.get_deadline()); !watched)
      error = watched.error();
    for (const auto& [name, crd] : pending_) errors_.emplace(name, error);
    return std::move(errors_);
  }

 private:
  // Most CRDs are established before the last CRD is written. One GET request per CRD causes a
  // third of the server load of the equivalent watch events.
  void read_pending_crds(client::ApiClient& client) {
    std::vector<std::string> names;
    names.reserve(pending_.size());
    for (const auto& [name, crd] : pending_) names.push_back(name);
    std::vector<Result<schema::Crd>> crds(names.size());
    for_each_index(names.size(), client.get_concurrency(),
                   [&](std::size_t i) { crds[i] = get_crd(client, names[i]); });
    for (const Result<schema::Crd>& crd : crds) {
      if (crd) observe_crd(*crd);
      // A watch without a resourceVersion begins with the current state.
      if (!crd) revision_ = 0;
    }
  }

  Result<> watch_crds(client::ApiClient& client, TimePoint deadline) {
    client::Watch watch(client, get_crd_resource(),
                        revision_ != 0 ? std::to_string(revision_) : "");
    while (!pending_.empty()) {
      auto event = TRY(watch.read_next_event(deadline));
      if (!event) break;
      const schema::Crd crd(std::move(event->object));
      if (!event->is_deleted) {
        observe_crd(crd);
      } else if (pending_.erase(crd.get_name()) > 0) {
        errors_.emplace(crd.get_name(),
                        make_incomplete_error("someone deleted the CRD", "run again").error());
      }
    }
    return {};
  }

  void observe_crd(const schema::Crd& crd) {
    const auto written = pending_.find(crd.get_name());
    if (written == pending_.end()) return;
    const Value& names = crd.get_condition("NamesAccepted");
    // A name conflict that existed before this run's write may be the one that the write resolves.
    if (names["status"].text() == "False" &&
        names != written->second->get_condition("NamesAccepted")) {
      errors_.emplace(crd.get_name(),
                      make_refused_error("its names clash: " + names["message"].text(),
                                         "rename it, or remove the CRD that has the name")
                          .error());
    } else if (!is_ready(crd)) {
      return;
    }
    pending_.erase(written);
  }

  std::map<std::string, const schema::Crd*> pending_;
  std::map<std::string, Error> errors_;
  std::uint64_t revision_ = 0;
};

}  // namespace

std::map<std::string, Error> wait_for_established_crds(
    RolloutContext& context, const std::vector<const schema::Crd*>& written) {
  return EstablishmentWatcher(written).wait_for_all_crds(context);
}

}  // namespace crdsmith::rollout
