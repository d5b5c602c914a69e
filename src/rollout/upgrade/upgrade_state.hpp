#pragma once

#include <string>

#include "client/api_client.hpp"
#include "rollout/apply/selection.hpp"
#include "rules/rule_file.hpp"

// The state that a later run needs in order to resume or reverse an interrupted upgrade, and cannot
// derive from the CRD's spec. The state is written in the same request as the intermediate CRD that
// requires it.
namespace crdsmith::rollout {

inline constexpr const char* kUpgradeAnnotation = "crdsmith/upgrade";
inline constexpr const char* kRulesAnnotation = "crdsmith/rules";

// A member is null if it does not apply, or if an earlier crdsmith release started the upgrade.
struct UpgradeState {
  Value list_types;  // See list_type_changes.hpp.
  Value original;    // The CRD before the pause, without its schemas.
  Value rules;  // A rules file with the conversion steps that were in use when the CRD was paused.
};

Result<UpgradeState> read_upgrade_state(const schema::Crd& crd);
DesiredCrd copy_with_upgrade_state(DesiredCrd stage, const UpgradeState& state);

bool has_upgrade_state(const schema::Crd& crd);
Result<schema::Crd> remove_upgrade_state(client::ApiClient& client, const schema::Crd& crd);

// Returns the value of UpgradeState::rules for `file`.
Value extract_conversion_rules(const rules::RuleFile& file);

// Returns the value of UpgradeState::original for an upgrade of `live` to the storage version
// `storage_version`.
Value summarize_original_crd(const schema::Crd& live, const std::string& storage_version);

// Returns the CRD that a reversal of `paused` restores. `desired` is the desired CRD of the
// interrupted upgrade.
DesiredCrd rebuild_original_crd(const schema::Crd& paused, const UpgradeState& state,
                                const DesiredCrd& desired);

}  // namespace crdsmith::rollout
