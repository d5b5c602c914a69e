#include "client/config/kubeconfig.hpp"

#include <fmt/format.h>

#include <ranges>

#include "base/byte_encoding.hpp"
#include "base/file.hpp"
#include "base/option_name.hpp"
#include "base/text_file.hpp"
#include "client/config/config_file.hpp"
#include "client/config/url.hpp"
#include "input/documents.hpp"

namespace crdsmith::client {
namespace {

namespace fs = std::filesystem;

// A cluster, user or context, with the file that its paths are relative to.
struct ConfigEntry {
  Value fields;
  fs::path file;

  const std::string& get_text(std::string_view key) const { return fields[key].text(); }

  fs::path resolve_path(std::string_view relative) const {
    return relative.empty() ? fs::path() : fs::absolute(file).parent_path() / relative;
  }

  std::unexpected<Error> make_field_error(std::string_view key, std::string_view problem,
                                          std::string hint = {}) const {
    const Value* field = fields.find(key);
    const Position position = (field != nullptr ? *field : fields).position();
    return make_bad_input_error(
        fmt::format("{}: {} {}", format_location(file.string(), position), key, problem),
        std::move(hint));
  }

  // Returns the decoded field KEY-data, or else the content of the file that the field KEY names.
  Result<std::string> read_pem(const std::string& key) const {
    const std::string inline_key = key + "-data";
    if (get_text(inline_key).empty())
      return get_text(key).empty() ? "" : read_text(resolve_path(get_text(key)));
    auto bytes = decode_base64(get_text(inline_key));
    if (!bytes) return make_field_error(inline_key, "is not base64");
    return *std::move(bytes);
  }
};

// The clusters, users or contexts of a kubeconfig, by name. If several files define a name, the
// first definition is used without merging.
class ConfigSection {
 public:
  explicit ConfigSection(std::string singular) : singular_(std::move(singular)) {}

  void add_entries(const Document& document) {
    for (const Value& item : document.root[singular_ + "s"].items()) {
      entries_.try_emplace(item["name"].text(), item[singular_], document.file);
    }
  }

  Result<ConfigEntry> find_entry(const std::string& name) const {
    if (const auto entry = entries_.find(name); entry != entries_.end()) return entry->second;
    const auto names = std::ranges::to<std::vector<std::string>>(std::views::keys(entries_));
    return make_bad_input_error(fmt::format("the kubeconfig has no {} \"{}\"", singular_, name),
                                suggest_name(name, names, "see kubectl config view"));
  }

 private:
  std::string singular_;
  std::map<std::string, ConfigEntry> entries_;
};

struct Kubeconfig {
  ConfigSection clusters{"cluster"};
  ConfigSection users{"user"};
  ConfigSection contexts{"context"};
  std::string current_context;
};

Result<Kubeconfig> merge_files(const ConfigOptions& options) {
  std::vector<std::string> files = {options.kubeconfig};
  if (options.kubeconfig.empty()) {
    const std::string path_list = get_environment_variable("KUBECONFIG");
    files = path_list.empty()
                ? std::vector<std::string>{get_environment_variable("HOME") + "/.kube/config"}
                : split_nonempty_parts(path_list, ':');
    std::erase_if(files, is_missing_file);
  }
  Kubeconfig config;
  for (const std::string& file : files) {
    std::vector<Value> roots = TRY(read_config_documents(file));
    if (roots.empty()) continue;
    // kubectl reads only the first document.
    const Document document{get_input_name(file), std::move(roots.front())};
    for (ConfigSection* section : {&config.clusters, &config.users, &config.contexts}) {
      section->add_entries(document);
    }
    if (config.current_context.empty()) {
      config.current_context = document.root["current-context"].text();
    }
  }
  return config;
}

Result<Connection> read_cluster(const ConfigEntry& cluster, const ConfigEntry& user) {
  Connection connection{
      .certificate_authority = TRY(cluster.read_pem("certificate-authority")),
      .tls_server_name = cluster.get_text("tls-server-name"),
      .skip_verification = cluster.fields["insecure-skip-tls-verify"].is_true(),
      .compress = !cluster.fields["disable-compression"].is_true(),
  };
  if (connection.skip_verification && !connection.certificate_authority.empty()) {
    return cluster.make_field_error("insecure-skip-tls-verify",
                                    "cannot be combined with a certificate authority",
                                    "remove one of the two");
  }
  std::string url = cluster.get_text("server");
  if (!url.contains("://")) {
    const bool has_tls = connection.skip_verification ||
                         !connection.certificate_authority.empty() ||
                         !TRY(user.read_pem("client-certificate")).empty();
    url.insert(0, has_tls ? "https://" : "http://");
  }
  const auto server = parse_endpoint(url);
  if (!server) return cluster.make_field_error("server", "is not an http or https URL");
  connection.server = *server;
  std::tie(connection.user.username, connection.user.password) = parse_user_info(url);
  connection.proxy = cluster.get_text("proxy-url");
  if (connection.proxy.empty()) connection.proxy = get_proxy_from_environment(*server);
  return connection;
}

Result<Value> build_plugin_cluster_info(const ConfigEntry& cluster) {
  Value info = Value::map();
  for (const char* key : {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url",
                          "disable-compression"}) {
    if (!cluster.fields[key].is_null()) info.ensure(key) = cluster.fields[key];
  }
  if (const std::string authority = TRY(cluster.read_pem("certificate-authority"));
      !authority.empty()) {
    info.ensure("certificate-authority-data") = encode_base64(authority);
  }
  for (const Value& extension : cluster.fields["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec") {
      info.ensure("config") = extension["extension"];
    }
  }
  return info;
}

Result<ExecPlugin> read_exec_plugin(const ConfigEntry& exec, const ConfigEntry& cluster) {
  const std::string& program = exec.get_text("command");
  if (program.empty()) return exec.make_field_error("command", "is missing");
  if (exec.get_text("apiVersion").empty()) return exec.make_field_error("apiVersion", "is missing");
  ExecPlugin plugin{
      .command = {program.contains('/') ? exec.resolve_path(program).string() : program},
      .api_version = exec.get_text("apiVersion"),
      .install_hint = exec.get_text("installHint"),
  };
  for (const Value& argument : exec.fields["args"].items()) {
    if (!argument.is_string())
      return exec.make_field_error("args", "must be strings", "put each in quotes");
    plugin.command.push_back(argument.text());
  }
  for (const Value& variable : exec.fields["env"].items()) {
    plugin.environment_variables[variable["name"].text()] = variable["value"].text();
  }
  if (exec.get_text("interactiveMode") == "Never")
    plugin.interactive = ExecPlugin::Interactive::Never;
  if (exec.get_text("interactiveMode") == "Always")
    plugin.interactive = ExecPlugin::Interactive::Always;
  if (exec.fields["provideClusterInfo"].is_true()) {
    plugin.cluster_info = TRY(build_plugin_cluster_info(cluster));
  }
  return plugin;
}

Result<User> read_user(const ConfigEntry& entry, const ConfigEntry& cluster) {
  User user{
      .token = entry.get_text("token"),
      .token_file = entry.resolve_path(entry.get_text("tokenFile")),
      .username = entry.get_text("username"),
      .password = entry.get_text("password"),
      .certificate = TRY(entry.read_pem("client-certificate")),
      .key = TRY(entry.read_pem("client-key")),
  };
  if (!user.certificate.empty() && user.key.empty()) {
    return entry.make_field_error("client-key", "is required with a client certificate");
  }
  if (const Value& provider = entry.fields["auth-provider"]; provider.is_map()) {
    user.token = provider["config"]["id-token"].text();
    if (user.token.empty()) {
      return entry.make_field_error("auth-provider", "has no id-token",
                                    "use an exec plugin instead");
    }
  }
  if (entry.fields["exec"].is_map()) {
    user.exec = TRY(read_exec_plugin({entry.fields["exec"], entry.file}, cluster));
  }
  return user;
}

Result<std::vector<std::string>> build_impersonation_headers(const Value& user,
                                                             const ConfigOptions& options) {
  std::vector<std::string> headers;
  const auto add_headers = [&](std::string_view name, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (!value.empty()) headers.push_back(fmt::format("Impersonate-{}: {}", name, value));
    }
  };
  add_headers("User", {options.as_user.empty() ? user["as"].text() : options.as_user});
  add_headers("Uid", {user["as-uid"].text()});
  add_headers("Group", options.as_groups.empty() ? user["as-groups"].texts() : options.as_groups);
  for (const auto& [key, values] : user["as-user-extra"].members()) {
    add_headers("Extra-" + escape_url_component(key), values.texts());
  }
  if (!headers.empty() && !headers.front().starts_with("Impersonate-User")) {
    return make_bad_input_error("impersonating a group needs a user too",
                                fmt::format("add {} USER", format_option("as")));
  }
  return headers;
}

// Returns the address of the API server if this process runs in a pod, and otherwise
// `std::nullopt`.
std::optional<Endpoint> find_in_cluster_server() {
  const std::string host = get_environment_variable("KUBERNETES_SERVICE_HOST");
  const std::string port = get_environment_variable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) return std::nullopt;
  return Endpoint{"https", host.contains(':') ? "[" + host + "]" : host, port, ""};
}

// Returns the namespace to use if the context has none: in a pod, the pod's namespace.
std::string get_default_namespace(const ConfigOptions& options) {
  std::string name;
  if (find_in_cluster_server() && !is_missing_file(options.service_account / "token")) {
    name = get_environment_variable("POD_NAMESPACE");
    if (name.empty()) {
      name = strip_whitespace(read_text(options.service_account / "namespace").value_or(""));
    }
  }
  return name.empty() ? "default" : name;
}

Result<Connection> load_in_cluster_connection(const ConfigOptions& options) {
  const auto server = find_in_cluster_server();
  if (!server) {
    return make_bad_input_error(
        "no cluster is chosen: there is no kubeconfig with a current context",
        fmt::format("set KUBECONFIG, or pass {} or {}", format_option("kubeconfig"),
                    format_option("context")));
  }
  return Connection{
      .server = *server,
      .certificate_authority = TRY(read_file(options.service_account / "ca.crt")),
      .proxy = get_proxy_from_environment(*server),
      .user = {.token_file = options.service_account / "token"},
      .impersonation_headers = TRY(build_impersonation_headers({}, options)),
      .namespace_name = get_default_namespace(options),
  };
}

}  // namespace

Result<Connection> load_connection(const ConfigOptions& options) {
  const Kubeconfig config = TRY(merge_files(options));
  const std::string& name = options.context.empty() ? config.current_context : options.context;
  if (name.empty()) return load_in_cluster_connection(options);

  const ConfigEntry context = TRY(config.contexts.find_entry(name));
  const ConfigEntry cluster = TRY(config.clusters.find_entry(context.get_text("cluster")));
  // As in kubectl, a user that is not defined has no credentials.
  const ConfigEntry user =
      config.users.find_entry(context.get_text("user")).value_or(ConfigEntry());
  Connection connection = TRY(read_cluster(cluster, user));
  connection.namespace_name = context.get_text("namespace");
  if (connection.namespace_name.empty()) connection.namespace_name = get_default_namespace(options);
  // As in kubectl, the user's credentials are not sent without TLS.
  if (connection.server.scheme == "https") {
    User configured_user = TRY(read_user(user, cluster));
    if (configured_user.exec) configured_user.exec->kuberc = options.kuberc;
    if (connection.user.username.empty()) {
      connection.user = std::move(configured_user);
    } else {
      // A user in the server's URL replaces all credentials except the client certificate.
      connection.user.certificate = std::move(configured_user.certificate);
      connection.user.key = std::move(configured_user.key);
    }
  }
  connection.impersonation_headers = TRY(build_impersonation_headers(user.fields, options));
  return connection;
}

}  // namespace crdsmith::client
