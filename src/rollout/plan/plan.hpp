#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "conversion/converter.hpp"
#include "rollout/apply/selection.hpp"
#include "rollout/dependents/reference_move.hpp"
#include "rollout/report.hpp"

namespace crdsmith::rollout {

// Selects the objects that a migration writes, and the conversion that is applied to them.
struct ObjectSelection {
  // The objects that are written because of the version in which they are stored.
  enum class Content : std::uint8_t {
    None,
    Unmigrated,  // All objects except those that an unfinished migration has already written.
    All,
  };
  // The objects that are written because of their managedFields entries.
  enum class Entries : std::uint8_t { None, AtRemovedVersions, Stale };
  enum class Conversion : std::uint8_t {
    ByServer,
    // These values apply to a paused CRD.
    ToNewShape,
    ToOldShape,
    RemoveShapeField,
  };

  Content content = Content::None;
  Entries entries = Entries::None;
  Conversion conversion = Conversion::ByServer;
  // `content` excludes the objects at or below this revision.
  std::uint64_t min_revision = 0;
};

// The actions of a plan. A new run can resume from the cluster state after any action.
namespace step {

struct ApplyCrd {
  DesiredCrd crd;
};
// Changes only spec.versions.
struct PatchVersions {
  Value versions;
};
struct RestoreCrd {
  schema::Crd original;
};
// Waits until no server writes objects under an earlier state of the CRD.
struct WaitForStorageVersion {};
// Backs up the objects whose data loss the user accepts, before a CRD update prunes the affected
// fields from reads.
struct BackUpObjects {};
// Reads every object through the new storage version, since the conversion webhook may not support
// that version.
struct VerifyConversion {};
// Repeats the checks of the preflight under the current CRD.
struct VerifyObjects {};
// Checks the preserved values that clients wrote before their version stopped being served.
struct VerifyPreservedValues {
  // The CRD that serves that version again, so that an object that fails the check can be fixed.
  DesiredCrd fallback;
};
struct MigrateObjects {
  ObjectSelection selection;
  std::vector<std::string>
      stored_versions;  // The new status.storedVersions; empty leaves it unchanged.
};
struct MoveOwnerReferences {
  ReferenceMove move;
};
// The garbage collector watches each type through its preferred version. Until it has discovered
// the new preferred version, it would not observe the deletion of an owner object, and would never
// delete that object's dependents.
struct WaitForGarbageCollector {};
struct RemoveUpgradeState {};
struct ApplyWebhookPolicy {};
struct DeleteWebhookPolicy {};

}  // namespace step

// Each phase is a barrier: no CRD of a run starts a phase until all CRDs have completed the
// previous phase.
enum class Phase : std::uint8_t {
  Prepare,  // Writes no object. If it fails for one CRD, it is rolled back for all CRDs.
  Migrate,
  MoveReferences,  // One pass over the dependents of all CRDs.
  StopServing,
  MoveLateReferences,  // A second pass, for ownerReferences that were written since the first.
  Finish,
};

struct Step {
  using Action =
      std::variant<step::ApplyCrd, step::PatchVersions, step::RestoreCrd,
                   step::WaitForStorageVersion, step::BackUpObjects, step::VerifyConversion,
                   step::VerifyObjects, step::VerifyPreservedValues, step::MigrateObjects,
                   step::MoveOwnerReferences, step::WaitForGarbageCollector,
                   step::RemoveUpgradeState, step::ApplyWebhookPolicy, step::DeleteWebhookPolicy>;

  Phase phase;
  Action action;
};

// The steps that a run performs for one CRD. The preflight checks the plan, `describe_steps`
// formats it, and `execute_plans` executes it.
struct Plan {
  Action action = Action::None;
  std::optional<schema::Crd> live;  // std::nullopt if the CRD does not exist yet.
  DesiredCrd desired;
  schema::Crd staged_crd = schema::Crd();  // The CRD while objects are migrated.
  schema::Crd final_crd = schema::Crd();   // `desired` as the server will store it.
  std::vector<std::string> versions_to_remove;
  std::optional<conversion::Converter> converter;
  Value list_type_changes;  // See ListTypeChanges.
  // The ownerReferences that the preflight scans for. If no step migrates them, any match is a
  // Refused error.
  std::optional<ReferenceMove> references;
  std::vector<Step> steps;

  // Returns the first action of type `Type`, or null.
  template <class Type>
  const Type* find_step() const {
    for (const Step& step : steps) {
      if (const auto* action = std::get_if<Type>(&step.action)) return action;
    }
    return nullptr;
  }

  template <class... Actions>
  void add_steps(Phase phase, Actions... actions) {
    (steps.emplace_back(phase, std::move(actions)), ...);
  }

  template <class... Types>
  void remove_steps() {
    std::erase_if(steps, [](const Step& step) {
      return (std::holds_alternative<Types>(step.action) || ...);
    });
  }

  // Adds the steps that migrate ownerReferences to the final CRD's versions.
  void add_reference_step(Phase phase);

  // Returns the selection of the first migration, or an empty selection if there is none.
  ObjectSelection get_selection() const;
  // Returns whether objects are converted client-side by conversion steps, while the CRD is paused.
  bool has_pause() const {
    return get_selection().conversion != ObjectSelection::Conversion::ByServer;
  }
  // Returns whether the plan stops serving a currently served version, or removes any version.
  bool unserves_or_removes_version() const;
  // Returns whether the storage version changes while a conversion webhook is configured.
  bool changes_storage_version_with_webhook() const;
};

}  // namespace crdsmith::rollout
