#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crdsmith/definitions.hpp"
#include "registry/crd_registry.hpp"
#include "rollout/apply/set_file.hpp"

namespace crdsmith {

class Definitions::State {
 public:
  // `source_name` identifies `documents` in error messages.
  static Result<std::shared_ptr<const State>> load_documents(std::vector<Document> documents,
                                                             std::string_view source_name);

  const registry::CrdRegistry& get_registry() const { return registry_; }
  // Returns the CRDs, decorated by their field rules.
  std::span<const schema::Manifest> get_manifests() const { return manifests_; }

  Result<std::vector<rollout::DesiredCrd>> select_crds(const rollout::Selection& selection,
                                                       const std::string& managed_by) const;
  Result<rules::RuleFiles> parse_rules_for_crds(const std::vector<std::string>& crd_names) const;

 private:
  Result<> add_set_file(const Document& document);
  Result<> build_registry(registry::RuleDocuments rule_documents);

  std::vector<schema::Manifest> manifests_;
  std::vector<rollout::SetGroup> groups_;
  registry::CrdRegistry registry_;
};

}  // namespace crdsmith
