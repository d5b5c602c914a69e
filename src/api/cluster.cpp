#include "crdsmith/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <filesystem>
#include <mutex>
#include <ranges>

#include "api/definitions_state.hpp"
#include "api/kubernetes_versions.hpp"
#include "client/config/kubeconfig.hpp"
#include "client/config/url.hpp"
#include "client/http_api_client.hpp"
#include "client/pager.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "operations/cluster_json.hpp"
#include "operations/cluster_operations.hpp"
#include "operations/cluster_options.hpp"
#include "rollout/cluster/server_version.hpp"
#include "rollout/operations.hpp"

namespace crdsmith {
namespace {

using client::ApiResponse;

// The path is absolute, because a process that embeds the library may change its working directory.
std::filesystem::path choose_backup_file(const std::string& file) {
  if (!file.empty()) return file;
  std::error_code ignored;
  return std::filesystem::current_path(ignored) / rollout::BackupFile::make_default_file_name();
}

// Collects the cluster-level notes of an operation. Thread-safe.
class ClusterNotes {
 public:
  rollout::Observer make_observer() {
    return {.on_note = [this](const std::string& subject, const std::string& text) {
      const std::scoped_lock lock(mutex_);
      if (subject == rollout::kClusterSubject) notes_.push_back(text);
    }};
  }

  std::vector<std::string> get_notes() const {
    const std::scoped_lock lock(mutex_);
    return notes_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> notes_;
};

// Combines the `errors` of several CRDs into one Error, with the `kind` and `hint` of the most
// severe error. An error of any CRD fails the call, so that a caller cannot ignore the error by
// accident.
Result<> combine_crd_errors(const std::vector<Error>& errors) {
  if (errors.empty()) return {};
  std::vector<std::string> messages;
  messages.reserve(errors.size());
  for (const Error& error : errors) messages.push_back(error.message);
  Error combined = *std::ranges::max_element(errors, {}, &Error::kind);
  combined.message = join_strings(messages, "\n");
  return std::unexpected(std::move(combined));
}

// `Outcome` is CrdOutcome or UpgradeOutcome.
template <class Outcome>
Result<std::vector<Outcome>> build_outcomes(const operations::RolloutResult& result,
                                            const ClusterNotes& cluster_notes) {
  std::vector<Outcome> outcomes;
  std::vector<Error> errors;
  for (const rollout::Report& report : result.reports) {
    Outcome& outcome = outcomes.emplace_back();
    outcome.crd = report.crd;
    outcome.changed = report.action != rollout::Action::None;
    outcome.rewritten = report.rewritten_count;
    outcome.notes = cluster_notes.get_notes();
    for (const rollout::FindingGroup& group : report.findings.get_groups())
      outcome.notes.push_back(group.to_string());
    if (result.backup_object_count > 0) outcome.notes.push_back(result.format_backup_note());
    if constexpr (std::same_as<Outcome, UpgradeOutcome>) {
      outcome.steps = report.steps;
      outcome.not_verified = report.unverified;
    }
    const std::optional<Error>& failure = report.error;
    if (!failure) continue;
    Error& error = errors.emplace_back(*failure);
    error.message =
        fmt::format("{}: {}{}", report.crd, error.message,
                    outcome.notes.empty() ? "" : " (" + join_strings(outcome.notes, "; ") + ")");
  }
  TRY(combine_crd_errors(errors));
  return outcomes;
}

// `Options` is ApplyOptions or MigrateOptions.
template <class Options>
Result<operations::RolloutRequest> build_rollout_request(const Options& options) {
  std::vector<Path> loss_paths = TRY(operations::parse_loss_paths(options.allow_loss));
  operations::RolloutRequest request{
      {.dry_run = options.dry_run,
       .allowed_loss = {options.allow_data_loss, std::move(loss_paths)},
       .dependent_types = options.dependents,
       .settle = options.settle,
       .timeout = options.timeout},
      choose_backup_file(options.backup_file)};
  if (options.max_request_bytes) request.options.max_request_bytes = *options.max_request_bytes;
  return request;
}

// Runs `apply` for CrdOutcome, and `upgrade` for UpgradeOutcome. `State` is the private
// Definitions::State.
template <class Outcome, class State>
Result<std::vector<Outcome>> install_definitions(client::ApiClient& client,
                                                 const Definitions& definitions, const State& state,
                                                 const ApplyOptions& options) {
  operations::RolloutRequest request = TRY(build_rollout_request(options));
  request.options.allow_invalid = options.allow_invalid;
  const rollout::Selection selection{
      .features = options.features,
      .common_metadata = {options.labels, options.annotations, options.helm_release},
      .webhook = {options.webhook_url, options.webhook_service, options.webhook_ca}};
  const rollout::InstallOptions requested{.managed_by = options.managed_by,
                                          .take_ownership = options.take_ownership,
                                          .fail_on = options.fail_on,
                                          .webhook_deployment = options.webhook_deployment,
                                          .reverses_paused_upgrade = options.reverse};
  const rollout::InstallOptions install_options =
      TRY(operations::resolve_install_options(requested, selection, options.no_webhook_policy));
  auto* install =
      std::same_as<Outcome, UpgradeOutcome> ? rollout::upgrade_crds : rollout::apply_crds;
  const auto desired = TRY(state.select_crds(selection, options.managed_by));
  const auto rules = TRY(state.parse_rules_for_crds(TRY(definitions.crds(options.features))));
  const auto install_desired = [&](rollout::RolloutContext& context) {
    return install(context, desired, install_options);
  };
  ClusterNotes notes;
  const operations::RolloutResult result = TRY(operations::execute_rollout(
      {client, notes.make_observer(), options.stop_token}, request, rules, install_desired));
  return build_outcomes<Outcome>(result, notes);
}

ReleaseRejection to_public_rejection(const rollout::ReleaseRejection& rejection) {
  static_assert(std::to_underlying(ReleaseRejection::Effect::ObjectUpdate) ==
                std::to_underlying(rollout::ReleaseRejection::Effect::ObjectUpdate));
  return {.effect = static_cast<ReleaseRejection::Effect>(rejection.effect),
          .version = rejection.version,
          .field = rejection.field,
          .message = rejection.message,
          .object_count = rejection.object_count,
          .examples = rejection.examples,
          .kubernetes_versions = operations::get_version_names(rejection.kubernetes_versions)};
}

// Percent-encoding does not change "", "." or "..", which would address another URL path.
bool is_path_segment(std::string_view text) { return !text.empty() && text != "." && text != ".."; }

Result<client::Resource> make_resource(const ObjectType& type, std::string_view name_space) {
  const auto is_unescaped_segment = [](const std::string& text) {
    return is_path_segment(text) && client::escape_url_component(text) == text;
  };
  const std::vector<std::string> parts = split_nonempty_parts(type.api_version, '/');
  if (parts.empty() || parts.size() > 2 || join_strings(parts, "/") != type.api_version ||
      !std::ranges::all_of(parts, is_unescaped_segment) || !is_unescaped_segment(type.plural)) {
    return make_bad_input_error(
        fmt::format(R"({{"{}", "{}"}} is not a type)", type.api_version, type.plural),
        R"(write it as {"example.com/v1", "widgets"})");
  }
  if (!name_space.empty() && !is_path_segment(name_space))
    return make_bad_input_error(fmt::format("\"{}\" is not a namespace", name_space));
  return client::Resource{type.api_version, type.plural};
}

Result<std::string> build_object_path(const ObjectType& type, std::string_view name_space,
                                      std::string_view name) {
  if (!is_path_segment(name))
    return make_bad_input_error(
        fmt::format("\"{}\" is not the name of one of the {}", name, type.plural));
  return TRY(make_resource(type, name_space)).format_path(name_space, name);
}

Result<Value> send_server_side_apply(client::HttpApiClient& client, const ObjectType& type,
                                     Value object, std::string_view subresource,
                                     const WriteOptions& options) {
  if (options.field_manager.empty())
    return make_bad_input_error("WriteOptions::field_manager is empty",
                                "set it to the name of your controller");
  // The API server rejects an apply request that contains managedFields.
  object.ensure("metadata").erase("managedFields");
  ApiResponse reply = TRY(client.send_request(
      {.method = "PATCH",
       .path = TRY(build_object_path(type, k8s::get_namespace(object), k8s::get_name(object)))
                   .append(subresource),
       .query = {{"fieldManager", options.field_manager},
                 {"fieldValidation", "Strict"},
                 {"force", options.force ? "true" : ""}},
       .body = to_json(object),
       .content_type = client::kApplyPatch}));
  if (reply.is_ok()) return std::move(reply.body);
  Error error = reply.to_error().error();
  error.message.insert(0, fmt::format("{} {}: ", type.plural, k8s::format_object_name(object)));
  if (reply.status_code == ApiResponse::kConflict || reply.status_code == ApiResponse::kInvalid)
    error.kind = Error::Kind::Refused;
  if (reply.status_code == ApiResponse::kBadRequest) error.kind = Error::Kind::BadInput;
  return std::unexpected(std::move(error));
}

}  // namespace

struct Cluster::State : client::HttpApiClient {
  using HttpApiClient::HttpApiClient;
};

Result<Cluster> Cluster::connect(const ConnectOptions& options) {
  if (options.concurrency == 0 || options.requests_per_second < 0 ||
      options.request_timeout.count() < 0) {
    return make_bad_input_error(
        "ConnectOptions needs a concurrency of 1 or more, and no negative limit");
  }
  return Cluster(std::make_shared<State>(
      TRY(client::load_connection({.kubeconfig = options.kubeconfig, .context = options.context})),
      client::ClientOptions{.request_timeout = options.request_timeout,
                            .concurrency = options.concurrency,
                            .requests_per_second = options.requests_per_second}));
}

Result<std::vector<CrdOutcome>> Cluster::apply(const Definitions& definitions,
                                               const ApplyOptions& options) const {
  if (options.reverse)
    return make_bad_input_error("Cluster::apply does not accept the option reverse",
                                "call Cluster::upgrade");
  return install_definitions<CrdOutcome>(*state_, definitions, *definitions.state_, options);
}

Result<std::vector<UpgradeOutcome>> Cluster::upgrade(const Definitions& definitions,
                                                     const UpgradeOptions& options) const {
  return install_definitions<UpgradeOutcome>(*state_, definitions, *definitions.state_, options);
}

Result<std::vector<CrdOutcome>> Cluster::migrate(const Definitions& definitions,
                                                 const MigrateOptions& options) const {
  const operations::RolloutRequest request = TRY(build_rollout_request(options));
  const std::vector<std::string> names = TRY(definitions.crds(options.features));
  // An empty selector would match every CRD of the cluster.
  if (names.empty()) return {};
  const auto rules = TRY(definitions.state_->parse_rules_for_crds(names));
  const auto migrate_selected = [&](rollout::RolloutContext& context) {
    return rollout::migrate_crds(context, {.names = names}, options.force);
  };
  ClusterNotes notes;
  const operations::RolloutResult result = TRY(operations::execute_rollout(
      {*state_, notes.make_observer(), options.stop_token}, request, rules, migrate_selected));
  return build_outcomes<CrdOutcome>(result, notes);
}

Result<ClusterStatus> Cluster::status(const StatusOptions& options) const {
  if (!options.crds.empty() && !options.selector.empty())
    return make_bad_input_error("StatusOptions has both crds and selector", "set only one of them");
  std::optional<k8s::KubernetesVersionRange> kubernetes_versions;
  if (!options.kubernetes_version.empty())
    kubernetes_versions = TRY(parse_version_option(options.kubernetes_version));
  ClusterNotes notes;
  const rollout::ClusterStatus live = TRY(operations::get_cluster_status(
      {*state_, notes.make_observer(), options.stop_token}, {options.crds, options.selector},
      options.dependents, kubernetes_versions));
  ClusterStatus result{.unchecked_types = live.skipped_types, .notes = notes.get_notes()};
  std::vector<Error> errors;
  for (const rollout::CrdStatus& crd : live.crds) {
    if (crd.error) {
      errors.push_back(*crd.error);
      errors.back().kind = Error::Kind::Incomplete;
      errors.back().message.insert(0, crd.crd + ": ");
    }
    result.crds.push_back(
        {.crd = crd.crd,
         .served_versions = crd.served_versions,
         .storage_version = crd.storage_version,
         .stored_versions = crd.stored_versions,
         .manager = crd.managing_tool,
         .object_count = crd.counts.object_count,
         .stale_entry_count = crd.counts.stale_entry_count,
         .stale_reference_count = crd.stale_reference_count,
         .blockers = crd.blockers,
         .needs_migration = crd.needs_migration(),
         .rejections = {std::from_range,
                        crd.rejections | std::views::transform(to_public_rejection)}});
  }
  TRY(combine_crd_errors(errors));
  return result;
}

Result<Value> Cluster::get(const ObjectType& type, std::string_view name_space,
                           std::string_view name) const {
  ApiResponse reply =
      TRY(state_->send_request({.path = TRY(build_object_path(type, name_space, name))}));
  if (reply.is_ok()) return std::move(reply.body);
  // An unknown resource type is also a 404, but its Status has no details.name.
  if (reply.status_code == ApiResponse::kNotFound && reply.body["details"]["name"].text() == name)
    return Value();
  return reply.to_error();
}

Result<std::vector<Value>> Cluster::list(const ObjectType& type, const ListOptions& options) const {
  const client::Resource resource = TRY(make_resource(type, options.name_space));
  client::Request request =
      client::make_list_request(resource, client::ListDetail::Full, options.label_selector);
  request.path = resource.format_path(options.name_space);
  return TRY(client::list_all_objects(*state_, std::move(request))).items;
}

Result<Value> Cluster::apply_object(const ObjectType& type, Value object,
                                    const WriteOptions& options) const {
  return send_server_side_apply(*state_, type, std::move(object), "", options);
}

Result<Value> Cluster::apply_status(const ObjectType& type, Value object,
                                    const WriteOptions& options) const {
  return send_server_side_apply(*state_, type, std::move(object), "/status", options);
}

}  // namespace crdsmith
