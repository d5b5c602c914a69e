#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "k8s/kubernetes_version.hpp"

namespace crdsmith::cli {

// Adds --kubernetes-version to an offline command. The default value is the newest release.
CLI::Option* add_kubernetes_version_flag(CLI::App& app, k8s::KubernetesVersionRange& versions);

// Adds --kubernetes-version to a command that can connect to a cluster. `versions` is set only if
// the flag is specified. `purpose` is the prefix of the help text, and `default_text` describes the
// default value.
CLI::Option* add_kubernetes_version_flag(
    CLI::App& app, std::optional<k8s::KubernetesVersionRange>& versions,
    const std::string& purpose = "The Kubernetes release to check against",
    const std::string& default_text = "the cluster's if one is used, otherwise " +
                                      k8s::kNewestVersion.to_string());

}  // namespace crdsmith::cli
