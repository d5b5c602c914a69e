#include "cli/flags/kubernetes_version_flag.hpp"

#include <fmt/format.h>

#include "cli/flags/options.hpp"

namespace crdsmith::cli {
namespace {

CLI::Option* add_version_range_option(CLI::App& app, const std::string& purpose,
                                      const std::string& default_text,
                                      std::function<void(k8s::KubernetesVersionRange)> store) {
  static constexpr const char* kName = "--kubernetes-version";
  return add_string_callback(
      app, kName, "VERSION",
      fmt::format("{0}: {1} to {2}, or a range such as {1}-{2} (default: {3})", purpose,
                  k8s::kOldestVersion.to_string(), k8s::kNewestVersion.to_string(), default_text),
      [store = std::move(store)](const std::string& text) {
        const auto range = k8s::parse_version_range(text);
        if (!range)
          throw CLI::ValidationError(kName, range.error().message + "; " + range.error().hint);
        store(*range);
      });
}

}  // namespace

CLI::Option* add_kubernetes_version_flag(CLI::App& app, k8s::KubernetesVersionRange& versions) {
  return add_version_range_option(
      app, "The Kubernetes release to check against", k8s::kNewestVersion.to_string(),
      [&versions](k8s::KubernetesVersionRange range) { versions = range; });
}

CLI::Option* add_kubernetes_version_flag(CLI::App& app,
                                         std::optional<k8s::KubernetesVersionRange>& versions,
                                         const std::string& purpose,
                                         const std::string& default_text) {
  return add_version_range_option(
      app, purpose, default_text,
      [&versions](k8s::KubernetesVersionRange range) { versions = range; });
}

}  // namespace crdsmith::cli
