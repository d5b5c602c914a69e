#include "operations/cluster_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"

namespace crdsmith::operations {
namespace {

Result<> check_namespaced_name(std::string_view option, const std::string& value) {
  if (value.empty() || rollout::is_helm_release(value)) return {};
  return make_bad_input_error(
      fmt::format("{}: {} is not NAMESPACE/NAME", format_option(option), value));
}

}  // namespace

const std::vector<std::string>& get_rollout_failure_classes() {
  static const std::vector<std::string> kClasses = {"rejects", "prunes",  "changes",  "ownership",
                                                    "api",     "unknown", "harmless", "none"};
  return kClasses;
}

Result<std::vector<Path>> parse_loss_paths(const std::vector<std::string>& texts) {
  std::vector<Path> paths;
  for (const std::string& text : texts) {
    std::optional<Path> path = Path::parse(text);
    if (!path) {
      return make_bad_input_error(fmt::format("{}: {} is not a path such as spec.ports[*].name",
                                              format_option("allow_loss"), text));
    }
    paths.push_back(*std::move(path));
  }
  return paths;
}

Result<rollout::InstallOptions> resolve_install_options(rollout::InstallOptions options,
                                                        const rollout::Selection& selection,
                                                        bool omits_webhook_policy) {
  TRY(check_namespaced_name("helm_release", selection.common_metadata.helm_release));
  TRY(check_namespaced_name("webhook_deployment", options.webhook_deployment));
  for (const std::string& name : options.fail_on) {
    if (std::ranges::contains(get_rollout_failure_classes(), name)) continue;
    return make_bad_input_error(
        fmt::format("{}: {} is not a finding class", format_option("fail_on"), name),
        "use one of " + join_strings(get_rollout_failure_classes()));
  }
  const bool has_url = !selection.webhook.url.empty();
  const bool has_service = !selection.webhook.service.empty();
  if (has_url && has_service) {
    return make_bad_input_error(fmt::format("{} excludes {}", format_option("webhook_url"),
                                            format_option("webhook_service")));
  }
  options.installs_webhook_policy = !omits_webhook_policy && (has_url || has_service);
  return options;
}

}  // namespace crdsmith::operations
