#include "registry/loader.hpp"

namespace crdsmith::registry {
namespace {

Result<std::vector<IndexedCrd>> read_source(std::span<const std::string> inputs) {
  std::vector<Document> documents = TRY(read_documents(inputs));
  std::vector<IndexedCrd> crds;
  for (Document& document : documents) {
    if (!schema::is_crd(document.root)) continue;
    // Parses one document at a time, because the registry decides which duplicates are errors.
    std::vector<Document> single_document;
    single_document.push_back(std::move(document));
    for (schema::Manifest& manifest :
         TRY(schema::to_manifests(std::move(single_document), "")).crds)
      crds.push_back(index_crd(manifest.crd, std::move(manifest.file)));
  }
  // Without a CRD, this returns the error that names the inputs.
  if (crds.empty()) TRY(schema::to_manifests(std::move(documents), join_strings(inputs)));
  return crds;
}

}  // namespace

Result<CrdRegistry> load_registry(const RegistryInputs& inputs, SourceGrouping grouping) {
  CrdRegistry crds(RuleDocuments(TRY(rules::read_rule_documents(inputs.rules))));
  if (grouping == SourceGrouping::SingleSource) {
    crds.add_source(TRY(read_source(inputs.crds)));
  } else {
    for (const std::string& input : inputs.crds) crds.add_source(TRY(read_source({&input, 1})));
  }
  return crds;
}

Result<CrdRegistry> load_checked_registry(const RegistryInputs& inputs) {
  CrdRegistry crds = TRY(load_registry(inputs, SourceGrouping::SingleSource));
  TRY(crds.check_field_rules());
  return crds;
}

}  // namespace crdsmith::registry
