#include "client/config/plugin_policy.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "client/config/config_file.hpp"

namespace crdsmith::client {
namespace {

// Returns an empty string if no kuberc file applies.
std::string find_kuberc(const std::string& kuberc) {
  if (!kuberc.empty()) return kuberc;
  const std::string variable = get_environment_variable("KUBERC");
  if (!variable.empty()) return variable == "off" ? "" : variable;
  const std::string default_file = get_environment_variable("HOME") + "/.kube/kuberc";
  return is_missing_file(default_file) ? "" : default_file;
}

// Returns the first Preference of `file`, or null if `file` has no document.
Result<Value> read_preference(const std::string& file) {
  const std::vector<Value> documents = TRY(read_config_documents(file));
  for (const Value& document : documents) {
    if (document["kind"].text() == "Preference" &&
        document["apiVersion"].text().starts_with("kubectl.config.k8s.io/")) {
      return document;
    }
  }
  if (documents.empty()) return Value();
  return make_bad_input_error(file + ": has no Preference of kubectl.config.k8s.io",
                              "correct its apiVersion and kind, or set KUBERC=off");
}

// Returns the normalized path of the executable `program`, or `program` unchanged if it is not
// found in PATH. Symbolic links are not resolved, as in kubectl.
std::string resolve_program(const std::string& program) {
  if (program.contains('/')) return std::filesystem::path(program).lexically_normal();
  for (const std::string& directory : split_nonempty_parts(get_environment_variable("PATH"), ':')) {
    const auto path = (std::filesystem::path(directory) / program).lexically_normal();
    if (std::error_code error;
        path.is_absolute() && is_regular_file(path, error) && access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return program;
}

Result<std::vector<std::string>> read_allowlist(const Value& allowlist, const std::string& file) {
  if (allowlist.items().empty()) {
    return make_bad_input_error(file + ": credentialPluginAllowlist is missing or empty",
                                "list the plugins, or set credentialPluginPolicy to DenyAll");
  }
  std::vector<std::string> programs;
  programs.reserve(allowlist.items().size());
  for (const Value& entry : allowlist.items()) {
    // Before Kubernetes 1.36, the field `command` is called `name`.
    const std::string& name = entry["name"].text();
    const std::string& command = entry.find("command") != nullptr ? entry["command"].text() : name;
    if (command.empty() || (!name.empty() && name != command)) {
      return make_bad_input_error(format_location(file, entry.position()) +
                                  ": an entry of credentialPluginAllowlist needs one command");
    }
    programs.push_back(resolve_program(command));
  }
  return programs;
}

}  // namespace

Result<std::string> authorize_plugin(const std::string& program, const std::string& kuberc) {
  const std::string file = find_kuberc(kuberc);
  if (file.empty()) return program;
  const Value preference = TRY(read_preference(file));
  const Value& policy = preference["credentialPluginPolicy"];
  const Value& allowlist = preference["credentialPluginAllowlist"];
  const auto make_denied_error = [&](std::string hint) {
    return make_bad_input_error(
        fmt::format("{}: credentialPluginPolicy {} does not allow the credential plugin {}",
                    format_location(file, policy.position()), policy.text(), program),
        std::move(hint));
  };

  if (policy.text() == "Allowlist") {
    std::string path = resolve_program(program);
    if (std::ranges::contains(TRY(read_allowlist(allowlist, file)), path)) return path;
    return make_denied_error("add it to credentialPluginAllowlist if you trust it");
  }
  if (policy.text() == "DenyAll") return make_denied_error("use a kubeconfig user without exec");
  if (!policy.is_null() && policy != Value("") && policy != Value("AllowAll")) {
    return make_bad_input_error(format_location(file, policy.position()) +
                                ": credentialPluginPolicy must be AllowAll, DenyAll or Allowlist");
  }
  if (!allowlist.is_null()) {
    return make_bad_input_error(
        format_location(file, allowlist.position()) +
        ": credentialPluginAllowlist needs credentialPluginPolicy: Allowlist");
  }
  return program;
}

}  // namespace crdsmith::client
