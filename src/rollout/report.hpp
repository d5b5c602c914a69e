#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "compat/finding.hpp"
#include "rollout/clock.hpp"
#include "rollout/findings.hpp"

namespace crdsmith::rollout {

enum class Action : std::uint8_t { None, Create, Update, Migrate, Upgrade, Reverse };

// The actions performed on one CRD or, in a dry run, the planned actions.
struct Report {
  std::string crd;
  Action action = Action::None;
  std::vector<std::string> steps;
  std::vector<std::string> unverified;            // The checks that a dry run cannot perform.
  std::vector<compat::Finding> breaking_changes;  // The findings of `check` for the change.
  bool is_skipped = false;  // Not modified, because the checks of another CRD failed.
  std::size_t object_count = 0;
  std::size_t rewritten_count = 0;
  std::size_t dependent_count = 0;  // Dependents whose ownerReferences are updated.
  Findings findings;
  std::optional<Error> error;

  // Records the error of `result`, unless an error is already recorded.
  void record_error(const Result<>& result) {
    if (!result && !error) error = result.error();
  }
};

struct Progress {
  std::string crd;
  std::string activity;
  std::size_t done = 0;
  std::optional<std::size_t> total;
  bool finished = false;
};

struct WaitStatus {
  const void* id = nullptr;  // Unique among the waits in progress.
  std::string subject;
  std::string reason;  // Printed after "waiting for".
  TimePoint deadline;
  bool may_end_early = true;
  bool is_finished = false;
};

// Receives events during a run, from any thread.
struct Observer {
  std::function<void(std::span<const Report>)> on_plan = [](auto) {};
  std::function<void(const std::string& subject, const std::string& text)> on_note = [](auto&&...) {
  };
  std::function<void(const Progress&)> on_progress = [](auto&&) {};
  std::function<void(const WaitStatus&)> on_wait = [](auto&&) {};
};

}  // namespace crdsmith::rollout
