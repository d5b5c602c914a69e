#include "support/cluster/pod.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith::testing {

Pod::Pod(const ControlPlane& plane, const Value& workload, const TemporaryDirectory& claims,
         int index)
    : plane_(plane),
      namespace_(workload["metadata"]["namespace"].text()),
      name_(fmt::format("{}-{}", workload["metadata"]["name"].text(), index)),
      template_(workload["spec"]["template"]) {
  const Value& spec = std::as_const(template_)["spec"];
  const EnvironmentVariables fields = {{"metadata.name", name_}, {"status.podIP", "127.0.0.1"}};
  EnvironmentVariables replacements;
  for (const Value& variable : get_container()["env"].items()) {
    const std::string& value = fields.at(variable["valueFrom"]["fieldRef"]["fieldPath"].text());
    replacements["$(" + variable["name"].text() + ")"] = value;
  }
  if (workload["spec"]["completionMode"].text() == "Indexed") {
    variables_["JOB_COMPLETION_INDEX"] = std::to_string(index);
  }
  EnvironmentVariables directories;
  for (const Value& volume : spec["volumes"].items()) {
    directories[volume["name"].text()] = make_volume(volume, claims);
  }
  for (const Value& mount : get_container()["volumeMounts"].items()) {
    replacements[mount["mountPath"].text() + "/"] = directories.at(mount["name"].text()) + "/";
  }
  command_ = get_container()["command"].texts();
  command_.front() = get_build_path(command_.front());
  for (std::string argument : get_container()["args"].texts()) {
    for (const auto& [from, to] : replacements) argument = replace_all(argument, from, to);
    command_.push_back(std::move(argument));
  }
  if (spec["automountServiceAccountToken"] == Value(false)) return;
  const std::string account = client::Resource{"v1", "serviceaccounts"}.format_path(
      namespace_, spec["serviceAccountName"].text());
  const Value issued = value_or_throw(plane.get_admin_client().execute_request(
      {.method = "POST", .path = account + "/token", .body = "{}"}));
  token_ = issued["status"]["token"].text();
}

client::ApiResponse Pod::create_as_dry_run() const {
  Value pod = template_;
  pod.ensure("metadata").ensure("name") = name_;
  return value_or_throw(plane_.get_admin_client().send_request(
      {.method = "POST",
       .path = client::Resource{"v1", "pods"}.format_path(namespace_),
       .query = {{"dryRun", "All"}},
       .body = to_json(pod)}));
}

EnvironmentVariables Pod::build_environment(int port) const {
  EnvironmentVariables all = variables_;
  if (token_.empty()) return all;
  std::string config = value_or_throw(read_file(plane_.write_kubeconfig(port)));
  config = replace_all(config, ControlPlane::kAdminToken, token_);
  files_.write_file("ca.crt", plane_.read_ca_certificate());
  all["KUBECONFIG"] = files_.write_file(fmt::format("kubeconfig-{}", port), config);
  return all;
}

std::string Pod::make_volume(const Value& volume, const TemporaryDirectory& claims) const {
  if (const Value& claim = volume["persistentVolumeClaim"]; !claim.is_null()) {
    std::string directory = claims.get_path(claim["claimName"].text());
    std::filesystem::create_directory(directory);
    return directory;
  }
  const std::string& directory = volume["name"].text();
  if (const Value& secret = volume["secret"]; !secret.is_null()) {
    project_volume(directory, "secrets", secret["secretName"].text(), secret["items"]);
  }
  for (const Value& source : volume["projected"]["sources"].items()) {
    project_volume(directory, "configmaps", source["configMap"]["name"].text(),
                   source["configMap"]["items"]);
  }
  return files_.get_path(directory);
}

void Pod::project_volume(const std::string& directory, const std::string& resource,
                         const std::string& name, const Value& items) const {
  const Value object = value_or_throw(plane_.get_admin_client().execute_request(
      {.path = client::Resource{"v1", resource}.format_path(namespace_, name)}));
  const auto write = [&](const std::string& key, const std::string& path) {
    const std::string& text = object["data"][key].text();
    files_.write_file(directory + "/" + path,
                      resource == "secrets" ? decode_base64(text).value_or("") : text);
  };
  for (const Value& item : items.items()) write(item["key"].text(), item["path"].text());
  if (!items.is_null()) return;
  for (const auto& [key, text] : object["data"].members()) write(key, key);
}

}  // namespace crdsmith::testing
