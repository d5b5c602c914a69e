#pragma once

#include <string>
#include <vector>

#include "rollout/apply/selection.hpp"
#include "rollout/options.hpp"

// Parses and validates the options of a rollout that the CLI and the library share.
namespace crdsmith::operations {

// Returns the values that the option `fail_on` of `apply` and `upgrade` accepts.
const std::vector<std::string>& get_rollout_failure_classes();

// Parses the values of the option `allow_loss`.
Result<std::vector<Path>> parse_loss_paths(const std::vector<std::string>& texts);

// Validates `options` and `selection`. Returns `options` with `installs_webhook_policy` set if
// `selection` has a webhook address, unless `omits_webhook_policy`.
Result<rollout::InstallOptions> resolve_install_options(rollout::InstallOptions options,
                                                        const rollout::Selection& selection,
                                                        bool omits_webhook_policy);

}  // namespace crdsmith::operations
