#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "encoding/yaml/alias_budget.hpp"
#include "encoding/yaml/events.hpp"
#include "encoding/yaml/yaml_reader.hpp"

// Builds the value of one YAML document from its events.
namespace crdsmith {

struct YamlReaderOptions {
  std::string_view source;
  DuplicateKeyPolicy duplicates = DuplicateKeyPolicy::Reject;
  DuplicateKeyCollector* duplicate_keys = nullptr;
  bool has_syntax_trees = false;
  // Applies kubectl's restrictions to Kubernetes manifests, and its number types to all documents.
  bool is_strict = false;
};

// The state that the documents of one YAML text share.
struct YamlReadContext {
  std::unexpected<Error> make_error(Position position, std::string_view problem,
                                    std::string hint = {}) const;
  // Sets `rejection`, unless it is set or `options.is_strict` is false.
  void record_rejection(Position position, std::string_view construct, std::string hint);

  std::string_view text;
  YamlReaderOptions options;
  AliasBudget alias_budget;

  // The state of the current segment.
  std::size_t begin = 0;   // The segment's offset in `text`.
  std::string_view input;  // The text that `events` parses.
  std::unique_ptr<YamlEvents> events;
  std::optional<Error> rejection;  // The first construct that libyaml accepts and kubectl rejects.
};

// Reads the document that starts at the current event. On return, the current event is the last
// event of the root node. `root` may be null.
Result<Value> read_yaml_document(YamlReadContext& context, SyntaxNode* root);

}  // namespace crdsmith
