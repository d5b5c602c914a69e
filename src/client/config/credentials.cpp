#include "client/config/credentials.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/byte_encoding.hpp"
#include "base/process.hpp"
#include "base/text_file.hpp"
#include "client/config/plugin_policy.hpp"
#include "client/transport/backoff.hpp"
#include "encoding/json/json.hpp"
#include "input/documents.hpp"

namespace crdsmith::client {
namespace {

// The kubelet rotates a token long before the token expires. client-go rereads the token file at
// this interval.
constexpr std::chrono::minutes kTokenFileTtl(1);
constexpr std::chrono::milliseconds kFirstLoginTimeout(150);
constexpr std::chrono::seconds kRenewalTimeout(45);
// A credential error is cached, because otherwise each blocked request would rerun the plugin and
// its login prompt.
constexpr std::chrono::seconds kCredentialErrorTtl(5);

std::string format_bearer_header(std::string_view token) {
  return token.empty() ? "" : fmt::format("Bearer {}", strip_whitespace(token));
}

Result<Credentials> run_plugin(const ExecPlugin& plugin) {
  const auto make_plugin_error = [&](std::string_view problem) {
    return make_incomplete_error(
        fmt::format("the credential plugin {} {}", plugin.command.front(), problem));
  };
  const bool interactive =
      plugin.interactive != ExecPlugin::Interactive::Never && isatty(STDIN_FILENO) != 0;
  if (plugin.interactive == ExecPlugin::Interactive::Always && !interactive) {
    return make_plugin_error("needs a terminal on standard input");
  }
  Value spec = Value::map({{"interactive", interactive}});
  if (!plugin.cluster_info.is_null()) spec.ensure("cluster") = plugin.cluster_info;
  Command command{.arguments = plugin.command,
                  .environment_variables = plugin.environment_variables,
                  .stdin_fd = interactive ? STDIN_FILENO : -1,
                  .stderr_fd = STDERR_FILENO};
  command.arguments.front() = TRY(authorize_plugin(plugin.command.front(), plugin.kuberc));
  command.environment_variables["KUBERNETES_EXEC_INFO"] = to_json(
      Value::map({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}}));

  const auto result = capture_output(std::move(command));
  if (!result) return make_bad_input_error(result.error().message, plugin.install_hint);
  if (result->exit_code != 0)
    return make_plugin_error(fmt::format("exited with code {}", result->exit_code));

  // The plugin output contains credentials, so error messages must include neither the output nor
  // the parse error.
  const auto documents = parse_documents(result->output, "");
  if (!documents || documents->size() != 1 ||
      documents->front()["apiVersion"].text() != plugin.api_version) {
    return make_plugin_error("did not print an ExecCredential of " + plugin.api_version);
  }
  const Value& status = documents->front()["status"];
  Credentials credentials{
      .authorization = format_bearer_header(status["token"].text()),
      .certificate = status["clientCertificateData"].text(),
      .key = status["clientKeyData"].text(),
      .expiry = parse_timestamp(status["expirationTimestamp"].text()).value_or(Timestamp::max()),
  };
  if (credentials.authorization.empty() && credentials.key.empty()) {
    return make_plugin_error("printed neither a token nor a certificate and key");
  }
  return credentials;
}

}  // namespace

Result<CredentialSource::SharedCredentials> CredentialSource::get_credentials() {
  const std::scoped_lock lock(mutex_);
  if (!needs_reload()) return current_;
  Backoff backoff(std::chrono::milliseconds(100), std::chrono::seconds(4));
  const Duration timeout = has_loaded_credentials_ ? kRenewalTimeout : kFirstLoginTimeout;
  Result<Credentials> loaded = load_credentials();
  while (!loaded && loaded.error().kind == Error::Kind::Incomplete &&
         backoff.wait_before_retry(timeout)) {
    loaded = load_credentials();
  }
  has_loaded_credentials_ = loaded.has_value();
  error_expiry_ = Clock::now() + kCredentialErrorTtl;
  current_ = std::move(loaded).transform(
      [](Credentials value) { return std::make_shared<const Credentials>(std::move(value)); });
  return current_;
}

bool CredentialSource::needs_reload() const {
  if (!current_) return error_expiry_ <= Clock::now();
  return *current_ == nullptr || (*current_)->expiry <= get_current_timestamp();
}

bool CredentialSource::invalidate_credentials(const SharedCredentials& rejected) {
  const std::scoped_lock lock(mutex_);
  if (current_ && *current_ == rejected) current_ = nullptr;
  return user_.exec || !user_.token_file.empty();
}

Result<Credentials> CredentialSource::load_credentials() const {
  Credentials credentials{format_bearer_header(user_.token), user_.certificate, user_.key};
  if (!user_.token_file.empty()) {
    const auto token = read_text(user_.token_file);
    if (!token && user_.token.empty()) return std::unexpected(token.error());
    if (token) credentials.authorization = format_bearer_header(*token);
    credentials.expiry = get_current_timestamp() + kTokenFileTtl;
  } else if (!user_.username.empty()) {
    credentials.authorization = "Basic " + encode_base64(user_.username + ":" + user_.password);
  }
  // As in client-go, credentials in the kubeconfig take precedence over the plugin.
  if (user_.exec && credentials.authorization.empty() && credentials.key.empty()) {
    return run_plugin(*user_.exec);
  }
  return credentials;
}

}  // namespace crdsmith::client
