#pragma once

#include <span>
#include <string>
#include <vector>

#include "rules/rule_file.hpp"

namespace crdsmith::registry {

// The documents of rules files. A normalizer or resolver owns its `rules::RuleFiles`, so each one
// parses its own copy from these documents.
class RuleDocuments {
 public:
  RuleDocuments() = default;
  explicit RuleDocuments(std::vector<Document> documents) : documents_(std::move(documents)) {}

  std::span<const Document> get_documents() const { return documents_; }

  Result<rules::RuleFiles> parse_all_documents() const;
  // Parses only the documents for the CRDs in `crd_names`.
  Result<rules::RuleFiles> parse_documents_for_crds(
      const std::vector<std::string>& crd_names) const;

 private:
  std::vector<Document> documents_;
};

}  // namespace crdsmith::registry
