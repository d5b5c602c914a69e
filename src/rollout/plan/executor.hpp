#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "rollout/dependents/dependent_scanner.hpp"
#include "rollout/plan/plan.hpp"
#include "rollout/preflight/object_checker.hpp"

namespace crdsmith::rollout {

// The plan and the results for one CRD of a run.
struct CrdRollout {
  Report report;
  Plan plan;
  ScanResult scan;                     // The result of the preflight scan.
  std::optional<schema::Crd> written;  // The CRD after its last step.
};

// Runs the steps of all plans, phase by phase, and records the results in their reports.
//
// If a step of Phase::Prepare fails for one CRD, the steps of all CRDs are rolled back. An error is
// of kind Refused only if the cluster is unchanged since `start_revision`.
void execute_plans(RolloutContext& context, std::span<CrdRollout> rollouts,
                   DependentScanner& scanner, std::uint64_t start_revision);

}  // namespace crdsmith::rollout
