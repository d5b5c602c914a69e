#include "cli/commands/install.hpp"

#include <fmt/format.h>

#include "cli/flags/rollout_flags.hpp"
#include "cli/output/object_stream.hpp"
#include "operations/cluster_options.hpp"
#include "rules/rule_file.hpp"

namespace crdsmith::cli {
namespace {

void add_key_value_option(CLI::App& app, const std::string& name, const std::string& help,
                          std::map<std::string, std::string>& pairs) {
  add_list_callback(app, name, "KEY=VALUE", help,
                    [name, &pairs](const std::vector<std::string>& texts) {
                      for (const std::string& text : texts) {
                        const std::size_t separator = text.find('=');
                        if (separator == 0 || separator == std::string::npos) {
                          throw CLI::ValidationError(name, text + " is not KEY=VALUE");
                        }
                        pairs[text.substr(0, separator)] = text.substr(separator + 1);
                      }
                    });
}

// Unlike the library, the CLI rejects an empty value, such as that of an unset shell variable.
void add_namespaced_name_option(CLI::App& app, const std::string& name, std::string& value,
                                const std::string& help) {
  add_string_option(app, name, "NAMESPACE/NAME", value, help)->check([](const std::string& text) {
    return rollout::is_helm_release(text) ? "" : text + " is not NAMESPACE/NAME";
  });
}

void add_selection_flags(CLI::App& app, rollout::Selection& selection) {
  add_list_option(app, "--only", "NAME", selection.only,
                  "Select only this CRD of the input; repeats")
      ->allow_extra_args()
      ->delimiter(',');
  CLI::Option* set_file = add_string_option(app, "--set", "FILE", selection.set_file,
                                            "Select only the enabled groups of this set file");
  add_list_option(app, "--feature", "NAME", selection.features,
                  "Enable the groups of the set file that list this feature; repeats")
      ->allow_extra_args()
      ->delimiter(',')
      ->needs(set_file);
  rollout::CommonMetadata& metadata = selection.common_metadata;
  add_key_value_option(app, "--label", "Add this label to every CRD; repeats", metadata.labels);
  add_key_value_option(app, "--annotation", "Add this annotation to every CRD; repeats",
                       metadata.annotations);
  add_namespaced_name_option(app, "--helm-release", metadata.helm_release,
                             "Mark the CRDs as managed by this Helm release");
}

void add_webhook_flags(CLI::App& app, rollout::WebhookAddress& webhook) {
  CLI::Option* url = add_string_option(app, "--webhook-url", "URL", webhook.url,
                                       "The URL of the conversion webhook");
  add_string_option(app, "--webhook-service", "NAMESPACE/NAME[:PORT]", webhook.service,
                    "The Service of the conversion webhook")
      ->excludes(url);
  add_string_option(app, "--webhook-ca", "FILE", webhook.ca_file,
                    "The CA bundle of the conversion webhook; omit it if cert-manager injects it");
}

}  // namespace

void InstallCommand::add_flags(CLI::App& app) {
  add_list_option(app, "-f,--filename", "PATH", inputs,
                  "CRD files, directories, or - for standard input; repeats")
      ->allow_extra_args()
      ->required();
  add_selection_flags(app, selection);
  add_webhook_flags(app, selection.webhook);
  add_namespaced_name_option(app, "--webhook-deployment", install_options.webhook_deployment,
                             "Wait for the rollout of this Deployment before changing any CRD");
  add_boolean_flag(
      app, "--no-webhook-policy", omits_webhook_policy,
      "Do not install the admission policy that protects the crdsmith/kept annotation");
  add_string_option(app, "--managed-by", "NAME", install_options.managed_by,
                    "The value of app.kubernetes.io/managed-by (default crdsmith)");
  add_boolean_flag(app, "--take-ownership", install_options.take_ownership,
                   "Take ownership of CRDs that another tool manages");
  CLI::Option* fail_on =
      add_list_option(app, "--fail-on", "CLASS,...", install_options.fail_on,
                      "Refuse a change that has findings of these classes (default: none)");
  restrict_values(*fail_on->delimiter(','), operations::get_rollout_failure_classes());
  add_boolean_flag(app, "--allow-invalid", request.options.allow_invalid,
                   "Remove a version even if objects are invalid in the remaining one, provided "
                   "that the API server "
                   "still stores them");
  add_rollout_flags(app, request, rules);
}

Result<int> InstallCommand::run(const GlobalFlags& flags, Operation operation,
                                PlanDisplay plan_display) const {
  schema::Manifests manifests = TRY(schema::read_manifests(inputs));
  const auto rule_files = TRY(rules::RuleFiles::read(rules));
  TRY(rule_files.decorate_all_manifests(manifests.crds));
  const auto desired =
      TRY(rollout::select_crds(manifests.crds, selection, install_options.managed_by));
  print_skipped_count(manifests.skipped_count);
  if (const std::size_t unselected_count = manifests.crds.size() - desired.size();
      unselected_count > 0) {
    print_line(Stream::Diagnostics,
               fmt::format("Skipped {}.", format_count(unselected_count, "unselected CRD")));
  }
  const rollout::InstallOptions options =
      TRY(operations::resolve_install_options(install_options, selection, omits_webhook_policy));
  return run_rollout(
      flags, request, rule_files, plan_display,
      [&](rollout::RolloutContext& context) { return operation(context, desired, options); });
}

}  // namespace crdsmith::cli
