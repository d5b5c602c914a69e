#include "operations/validate.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/option_name.hpp"
#include "operations/object_stream.hpp"
#include "registry/crd_errors.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/server_version.hpp"

namespace crdsmith::operations {
namespace {

// The name of a CRD ends in its group, so only the groups that objects need are fetched.
Result<> add_cluster_groups(registry::CrdRegistry& crds, client::ApiClient& client) {
  std::map<std::string, std::vector<std::string>> names_by_group;
  for (const std::string& name : TRY(rollout::list_crd_names(client)))
    names_by_group[name.substr(name.find('.') + 1)].push_back(name);
  for (const auto& [group, names] : names_by_group) {
    crds.add_cluster_group(group, [&client, names]() -> Result<std::vector<Value>> {
      std::vector<Value> documents;
      for (const schema::Crd& crd : TRY(rollout::get_crds(client, names)))
        documents.push_back(crd.get_document());
      return documents;
    });
  }
  return {};
}

// The apiVersion and the kind of each document.
using UsedTypes = std::set<std::pair<std::string, std::string>>;

validation::FieldErrorList find_installed_crd_warnings(const schema::Crd& crd,
                                                       k8s::KubernetesVersion current_version,
                                                       k8s::KubernetesVersion target_version) {
  validation::FieldErrorList errors =
      registry::find_added_crd_errors(crd, current_version, target_version);
  for (validation::FieldError& error : errors) {
    error.position = {};
    if (error.is_warning) continue;
    const char* requests =
        registry::prevents_crd_update(error) ? "updated or created again" : "created again";
    error.hint = fmt::format("the installed CRD is still served, but cannot be {}{}{}", requests,
                             error.hint.empty() ? "" : "; ", error.hint);
    error.is_warning = true;
  }
  return errors;
}

// Calls `visit` for each CRD of the cluster that serves one of `used_types`, if it has warnings.
Result<> visit_installed_crds(const BatchValidator& validator, const UsedTypes& used_types,
                              k8s::KubernetesVersion current_version,
                              const ValidationVisitor& visit) {
  std::set<const registry::CrdEntry*> visited_entries;
  for (const auto& [api_version, kind] : used_types) {
    const auto [group, version] = k8s::parse_api_version(api_version);
    const auto entry = validator.crds.get_entry({group, version, kind});
    if (!entry || !visited_entries.insert(*entry).second) continue;
    const schema::Manifest* manifest = TRY((*entry)->get_manifest());
    if (!manifest->file.empty()) continue;
    DocumentResult result{.outcome = DocumentResult::Outcome::Installed,
                          .api_version = "apiextensions.k8s.io/v1",
                          .kind = "CustomResourceDefinition",
                          .name = manifest->crd.get_name()};
    result.errors = validation::collect_versioned_errors(
        validator.kubernetes_versions, [&](k8s::KubernetesVersion target_version) {
          return find_installed_crd_warnings(manifest->crd, current_version, target_version);
        });
    if (!result.errors.empty()) TRY(visit("", result));
  }
  return {};
}

}  // namespace

Result<> validate_documents(const ValidateRequest& request, const ClientFactory& connect,
                            const ValidationVisitor& visit, const NoteHandler& on_note) {
  std::vector<std::string> crd_paths = request.crd_inputs;
  const bool uses_cluster = std::erase(crd_paths, kClusterInput) > 0;
  const Inputs crd_inputs = TRY(Inputs::open(crd_paths));
  const Inputs object_inputs = TRY(Inputs::open(request.inputs));

  auto separate_crds = TRY(registry::index_crds(crd_inputs, registry::InputContent::Crds));
  if (!crd_paths.empty() && separate_crds.empty()) {
    return make_bad_input_error(
        "no CRD in " + join_strings(crd_paths),
        format_option("crds") +
            " takes cluster, files, or directories with .yaml, .yml or .json files");
  }
  auto inline_crds =
      TRY(registry::index_crds(object_inputs, registry::InputContent::CrdsAndObjects));
  if (request.crd_inputs.empty() && inline_crds.empty()) {
    return make_bad_input_error(
        fmt::format("no CRD in {}, and no {}", join_strings(request.inputs), format_option("crds")),
        fmt::format("add {0} DIRECTORY or {0} cluster", format_option("crds")));
  }

  std::unique_ptr<client::ApiClient> client;
  k8s::KubernetesVersion default_version = k8s::kNewestVersion;
  registry::CrdRegistry crds;
  crds.add_source(std::move(separate_crds));
  crds.add_source(std::move(inline_crds));
  if (uses_cluster) {
    client = TRY(connect());
    TRY(add_cluster_groups(crds, *client));
    default_version = TRY(rollout::get_server_version(*client, on_note));
  }
  const auto old_objects = TRY(OldObjectStore::read_objects(request.old_inputs));
  const BatchValidator validator{
      crds,
      old_objects,
      request.options,
      request.kubernetes_versions.value_or({default_version, default_version}),
      request.returns_stored_objects,
      request.estimates_costs};
  const bool checks_installed_crds = uses_cluster && request.kubernetes_versions;
  UsedTypes used_types;
  bool has_documents = false;
  TRY(validator.validate_inputs(object_inputs,
                                [&](const std::string& file, DocumentResult& result) {
                                  has_documents = true;
                                  if (checks_installed_crds)
                                    used_types.emplace(result.api_version, result.kind);
                                  return visit(file, result);
                                }));
  if (!has_documents) return make_empty_input_error(request.inputs);
  return visit_installed_crds(validator, used_types, default_version, visit);
}

Result<validation::VersionedErrorList> validate_object(
    const registry::CrdRegistry& crds, Value& object, const Value* old_object,
    const validation::Options& options, k8s::KubernetesVersionRange kubernetes_versions) {
  const registry::CrdEntry* entry = TRY(crds.get_entry(k8s::get_group_version_kind(object)));
  std::vector<registry::ValidatorLookup> lookups;
  for (const k8s::KubernetesVersion version : kubernetes_versions.get_versions()) {
    const registry::ValidatorLookup& lookup =
        lookups.emplace_back(TRY(entry->find_validator(object, version)));
    if (!lookup.error) continue;
    const bool is_range = kubernetes_versions.first != kubernetes_versions.last;
    return make_bad_input_error(validation::format_with_field(*lookup.error) +
                                validation::format_version_label({&version, is_range ? 1U : 0U}));
  }
  if (old_object != nullptr && ((*old_object)["apiVersion"] != object["apiVersion"] ||
                                (*old_object)["kind"] != object["kind"])) {
    return make_bad_input_error("the old object has another kind or apiVersion",
                                "convert it first");
  }
  auto lookup = lookups.begin();
  return validation::collect_versioned_errors(
      kubernetes_versions, [&](k8s::KubernetesVersion version) {
        if (version == kubernetes_versions.last)
          return admit_object(*lookup, object, old_object, options);
        Value copy = object;
        return admit_object(*lookup++, copy, old_object, options);
      });
}

}  // namespace crdsmith::operations
