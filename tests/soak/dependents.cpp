#include "soak/dependents.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::testing::soak {

using namespace std::chrono_literals;

void DependentSet::create_objects() {
  constexpr int kDependentCount = 4;
  const Value owner = widgets_.apply_object(kOld, kOwnerName, "{note: owner}");
  owner_uid_ = owner["metadata"]["uid"];
  for (int i = 0; i < kDependentCount; ++i) {
    const std::string name = fmt::format("{}-{}", widgets_.get_group(), i);
    const Dependent& second_owner =
        second_owners_.emplace_back(plane_, "secrets", name, std::vector<Value>());
    dependents_.emplace_back(plane_, "configmaps", name,
                             std::vector{owner, second_owner.get_object()},
                             i % 2 == 0 ? Dependent::Write::Create : Dependent::Write::Apply);
  }
}

bool DependentSet::delete_second_owner() {
  std::unique_lock lock(mutex_);
  if (second_owners_.empty()) return false;
  const Dependent second_owner = second_owners_.front();
  second_owners_.pop_front();
  lock.unlock();
  try {
    second_owner.delete_object();
  } catch (const std::runtime_error&) {
    // The server was restarted during the request.
    return false;
  }
  return true;
}

std::vector<std::string> DependentSet::find_violations() const {
  std::vector<std::string> violations;
  for (const Dependent& dependent : dependents_) {
    const Value object = dependent.get_object();
    const auto references = object["metadata"]["ownerReferences"].items();
    if (std::ranges::none_of(
            references, [&](const Value& reference) { return reference["uid"] == owner_uid_; })) {
      violations.emplace_back(object.is_null() ? "a dependent was deleted"
                                               : "a dependent lost its reference");
    }
    for (const Value& entry : object["metadata"]["managedFields"].items()) {
      const auto is_owned = [&](const Value& fields) {
        return !fields["f:metadata"]["f:ownerReferences"]
                      [fmt::format(R"(k:{{"uid":"{}"}})", owner_uid_.text())]
                          .is_null();
      };
      if (entry["manager"].text() == "operator" && !is_owned(entry["fieldsV1"]) &&
          !is_owned(entry["fieldsV1"]["f:crdsmith/memo"])) {
        violations.emplace_back("a dependent's reference lost its field manager");
      }
    }
  }
  return violations;
}

std::vector<std::string> DependentSet::find_orphans() const {
  // The garbage collector deletes the probe object only after it has started to watch the new
  // version.
  widgets_.apply_object(kNew, "probe", "{note: probe}");
  const std::string probe_path = widgets_.get_resource(kNew).format_path("default", "probe");
  value_or_throw(plane_.get_admin_client().execute_request(
      {.method = "DELETE", .path = probe_path, .query = {{"propagationPolicy", "Foreground"}}}));
  try {
    wait_until(
        "the collector to watch v1",
        [&] {
          return !value_or_throw(plane_.get_admin_client().send_request({.path = probe_path}))
                      .is_ok();
        },
        3min);
    widgets_.delete_object(kNew, kOwnerName);
    wait_until(
        "the cascade",
        [&] {
          return std::ranges::all_of(dependents_, [](const Dependent& dependent) {
            return dependent.get_object().is_null();
          });
        },
        3min);
  } catch (const std::runtime_error& error) {
    return {std::string("a dependent is orphaned: ") + error.what()};
  }
  return {};
}

}  // namespace crdsmith::testing::soak
