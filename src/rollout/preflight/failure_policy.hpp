#pragma once

#include "base/error.hpp"
#include "rollout/findings.hpp"
#include "rollout/options.hpp"

namespace crdsmith::rollout {

// Returns whether a finding of `kind` at `path` aborts the run under `options`.
bool is_blocking(Finding::Kind kind, const Path& path, const RunOptions& options);

// Returns a Refused error if any of `findings` is blocking. The hint lists the flags that accept
// exactly those findings.
Result<> enforce_findings(const Findings& findings, const RunOptions& options);

}  // namespace crdsmith::rollout
