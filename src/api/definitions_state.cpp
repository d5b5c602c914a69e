#include "api/definitions_state.hpp"

#include <fmt/format.h>

namespace crdsmith {
namespace {

// A match of either apiVersion or kind is sufficient, so that a typo in the other field is reported
// as an error and `document` is not skipped.
bool is_rules_or_set_file(const Value& document) {
  const std::string& kind = document["kind"].text();
  return document["apiVersion"].text().starts_with("crdsmith/") ||
         ((kind == "Rules" || kind == "Set") && document["metadata"].is_null());
}

}  // namespace

Result<std::shared_ptr<const Definitions::State>> Definitions::State::load_documents(
    std::vector<Document> documents, std::string_view source_name) {
  auto state = std::make_shared<State>();
  std::vector<Document> rule_documents;
  std::vector<Document> other_documents;
  for (Document& document : documents) {
    if (!is_rules_or_set_file(document.root)) {
      other_documents.push_back(std::move(document));
    } else if (document.root["kind"].text() == "Set") {
      TRY(state->add_set_file(document));
    } else {
      rule_documents.push_back(std::move(document));
    }
  }
  // These CRDs can be installed, so their names must be unique.
  state->manifests_ = TRY(schema::to_manifests(std::move(other_documents), source_name)).crds;
  TRY(state->build_registry(registry::RuleDocuments(std::move(rule_documents))));

  std::vector<std::string> crd_names;
  for (const schema::Manifest& manifest : state->manifests_)
    crd_names.push_back(manifest.crd.get_name());
  // Reports an invalid group even if no caller enables the feature of that group.
  for (const rollout::SetGroup& group : state->groups_)
    TRY(rollout::enable_groups({group}, group.features, crd_names));
  return state;
}

Result<> Definitions::State::add_set_file(const Document& document) {
  if (!groups_.empty()) {
    return make_bad_input_error(fmt::format("{}: there is already a set, with a group at {}",
                                            document.get_location(), groups_.front().location),
                                "merge the two files");
  }
  groups_ = TRY(rollout::parse_set_document(document));
  return {};
}

Result<> Definitions::State::build_registry(registry::RuleDocuments rule_documents) {
  const rules::RuleFiles rule_files = TRY(rule_documents.parse_all_documents());
  TRY(rule_files.decorate_all_manifests(manifests_));
  std::vector<registry::IndexedCrd> crds;
  crds.reserve(manifests_.size());
  for (const schema::Manifest& manifest : manifests_)
    crds.push_back(registry::index_crd(manifest.crd, manifest.file));
  registry_ = registry::CrdRegistry(std::move(rule_documents));
  registry_.add_source(std::move(crds));
  TRY(registry_.check_field_rules());
  // Only a CRD with conversion steps must be convertible. Any other CRD may have its own webhook.
  for (const registry::CrdEntry* entry : registry_.get_source_entries()) {
    const rules::RuleFile* rule_file = rule_files.find(TRY(entry->get_manifest())->crd.get_name());
    if (rule_file != nullptr && rule_file->has_versions()) TRY(entry->get_converter());
  }
  return {};
}

Result<std::vector<rollout::DesiredCrd>> Definitions::State::select_crds(
    const rollout::Selection& selection, const std::string& managed_by) const {
  if (groups_.empty() && !selection.features.empty()) {
    return make_bad_input_error(
        fmt::format("feature {}: the definitions have no set file", selection.features.front()),
        "add a set file that lists the CRDs of each feature");
  }
  return rollout::select_crds(manifests_, groups_, selection, managed_by);
}

Result<rules::RuleFiles> Definitions::State::parse_rules_for_crds(
    const std::vector<std::string>& crd_names) const {
  return registry_.get_rule_documents().parse_documents_for_crds(crd_names);
}

}  // namespace crdsmith
