#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "encoding/yaml/splitter.hpp"
#include "encoding/yaml/syntax_node.hpp"
#include "value/value.hpp"

namespace crdsmith {

class DuplicateKeyCollector;

// Returns the documents of a YAML stream in UTF-8 or UTF-16, with aliases and merge keys expanded.
// An empty document is null. Error messages quote keys but not values, which may be credentials.
// The values equal those that kubectl reads, but some YAML that kubectl rejects is accepted.
Result<std::vector<Value>> parse_yaml(std::string_view text, std::string_view source,
                                      std::uint32_t lines_before = 0,
                                      DuplicateKeyCollector* duplicate_keys = nullptr);

// Whether `document` has a kind, and is neither a kubeconfig nor one of crdsmith's own files.
bool is_kubernetes_manifest(const Value& document);

// Like `parse_yaml`, but returns an error for a Kubernetes manifest whose YAML kubectl rejects, and
// normalizes numbers with `normalize_number`. `text` is UTF-8. `follows_yaml` is true if `text`
// continues the YAML of a file, at an offset where `starts_document` is true.
Result<std::vector<Value>> parse_kubectl_yaml(std::string_view text, std::string_view source,
                                              std::uint32_t lines_before,
                                              DuplicateKeyCollector* duplicate_keys,
                                              bool follows_yaml);

struct ParsedYaml {
  std::vector<Value> documents;
  std::vector<SyntaxNode> syntax_trees;
};

// With AllowInBranches, several branches of a template may set one key. Its value is then
// templated.
enum class DuplicateKeyPolicy : std::uint8_t { Reject, AllowInBranches };

// Returns the documents of `text` and their syntax trees. `text` is UTF-8 without a byte order
// mark.
Result<ParsedYaml> parse_yaml_syntax(std::string_view text, std::string_view source,
                                     DuplicateKeyPolicy duplicates);

}  // namespace crdsmith
