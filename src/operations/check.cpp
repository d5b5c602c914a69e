#include "operations/check.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file_change.hpp"
#include "input/document_stream.hpp"
#include "input/git_input.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/server_version.hpp"

namespace crdsmith::operations {
namespace {

// Returns no CRD for `kClusterInput`.
Result<std::vector<schema::Manifest>> read_local_crds(const std::string& input) {
  constexpr std::string_view kGitPrefix = "git:";
  if (input == kClusterInput) return {};
  if (!input.starts_with(kGitPrefix)) return TRY(schema::read_manifests({&input, 1})).crds;
  const std::string revision_and_path = input.substr(kGitPrefix.size());
  const std::size_t colon = revision_and_path.find(':');
  const std::string path = colon == std::string::npos ? "" : revision_and_path.substr(colon + 1);
  std::vector<Document> documents =
      TRY(read_git_documents(revision_and_path.substr(0, colon), path));
  return TRY(schema::to_manifests(std::move(documents), input)).crds;
}

// Returns only the cluster's CRDs that have the name of one of `local_crds`, so that the others are
// not reported as removed.
Result<std::vector<schema::Manifest>> fetch_matching_crds(
    client::ApiClient& client, std::span<const schema::Manifest> local_crds) {
  std::vector<std::string> names = TRY(rollout::list_crd_names(client));
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(
        local_crds, [&](const schema::Manifest& local) { return local.crd.get_name() == name; });
  });
  std::vector<schema::Manifest> crds;
  for (schema::Crd& crd : TRY(rollout::get_crds(client, names))) crds.emplace_back(std::move(crd));
  return crds;
}

Result<> update_baseline_file(const std::string& file, std::span<const compat::Finding> findings) {
  // Parsing an existing file first ensures that only a baseline is overwritten.
  if (std::vector<compat::Finding> no_findings; std::filesystem::exists(file))
    TRY(compat::apply_baseline(no_findings, file));
  return write_changes(
      std::array{TRY(FileChange::prepare_write(file, compat::format_baseline(findings)))});
}

}  // namespace

Result<CheckResult> check_crds(const CheckRequest& request, const ClientFactory& connect,
                               const NoteHandler& on_note) {
  const bool is_old_cluster = request.old_input == kClusterInput;
  const bool is_new_cluster = request.new_input == kClusterInput;
  if (request.old_input == request.new_input && (is_old_cluster || request.old_input == "-")) {
    return make_bad_input_error("only one side can be " + request.old_input,
                                "the other must be a file, a directory or git:REF:PATH");
  }
  std::vector<std::string> object_paths = request.object_inputs;
  const bool counts_cluster_objects = std::erase(object_paths, kClusterInput) > 0;
  const auto rule_files = TRY(rules::RuleFiles::read(request.rule_inputs));
  std::vector<schema::Manifest> old_crds = TRY(read_local_crds(request.old_input));
  std::vector<schema::Manifest> new_crds = TRY(read_local_crds(request.new_input));
  std::unique_ptr<client::ApiClient> client;
  if (counts_cluster_objects || is_old_cluster || is_new_cluster) client = TRY(connect());
  if (is_old_cluster) old_crds = TRY(fetch_matching_crds(*client, new_crds));
  if (is_new_cluster) new_crds = TRY(fetch_matching_crds(*client, old_crds));
  TRY(rule_files.decorate_all_manifests(new_crds));

  ObjectSources objects{.client = counts_cluster_objects ? client.get() : nullptr};
  if (!object_paths.empty()) {
    objects.for_each_object = [&](const ObjectSources::Visitor& visit) {
      return for_each_document(object_paths, [&](const Document& document) -> Result<> {
        visit(document.file, document.root);
        return {};
      });
    };
  }
  const k8s::KubernetesVersion default_version =
      client && !request.kubernetes_versions ? TRY(rollout::get_server_version(*client, on_note))
                                             : k8s::kNewestVersion;
  CheckResult result;
  result.findings =
      TRY(compare_crds(old_crds, new_crds, rule_files, objects,
                       request.kubernetes_versions.value_or({default_version, default_version})));
  result.new_crds = std::move(new_crds);
  result.old_crd_count = old_crds.size();
  if (request.updates_baseline) TRY(update_baseline_file(request.baseline_file, result.findings));
  if (!request.baseline_file.empty())
    result.baseline_matches = TRY(compat::apply_baseline(result.findings, request.baseline_file));
  return result;
}

}  // namespace crdsmith::operations
