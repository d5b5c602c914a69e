#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "k8s/kubernetes_version.hpp"

// Each function returns the API server's error messages for its argument, or an empty list if it is
// valid.
namespace crdsmith::formats {

std::vector<std::string> validate_dns1123_label(std::string_view name);
std::vector<std::string> validate_dns1123_subdomain(std::string_view name);
std::vector<std::string> validate_dns1035_label(std::string_view name);
std::vector<std::string> validate_qualified_name(
    std::string_view name, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
std::vector<std::string> validate_label_value(
    std::string_view value, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// Returns the name that the API server validates for `prefix`, such as a `generateName`, which may
// end in a dash.
std::string mask_trailing_dash(std::string_view prefix);

}  // namespace crdsmith::formats
