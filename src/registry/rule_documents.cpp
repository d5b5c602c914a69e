#include "registry/rule_documents.hpp"

#include <algorithm>

namespace crdsmith::registry {

Result<rules::RuleFiles> RuleDocuments::parse_all_documents() const {
  rules::RuleFiles files;
  for (const Document& document : documents_) TRY(files.add(document));
  return files;
}

Result<rules::RuleFiles> RuleDocuments::parse_documents_for_crds(
    const std::vector<std::string>& crd_names) const {
  rules::RuleFiles files;
  for (const Document& document : documents_) {
    if (std::ranges::contains(crd_names, document.root["crd"].text())) TRY(files.add(document));
  }
  return files;
}

}  // namespace crdsmith::registry
