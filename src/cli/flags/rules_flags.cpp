#include "cli/flags/rules_flags.hpp"

#include "cli/flags/kubernetes_version_flag.hpp"

namespace crdsmith::cli {

CLI::Option* add_rules_flag(CLI::App& app, std::vector<std::string>& rule_inputs,
                            const std::string& purpose) {
  return app.add_option("--rules", rule_inputs, purpose + ": files or directories; repeats")
      ->type_name("PATH")
      ->allow_extra_args(false);
}

void add_normalize_flags(CLI::App& app, operations::NormalizeRequest& request) {
  add_rules_flag(app, request.definitions.rules, "Field rules that define the deprecated fields")
      ->required();
  app.add_option("--crds", request.definitions.crds,
                 "CRDs of the objects, decorated or not: files or directories; repeats")
      ->type_name("PATH")
      ->required();
  app.add_option("--controller", request.options.controller,
                 "The controller's field manager, whose values yield to those of users")
      ->type_name("NAME");
  add_kubernetes_version_flag(app, request.options.kubernetes_versions);
}

}  // namespace crdsmith::cli
