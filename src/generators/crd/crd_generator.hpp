#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "generators/crd/schema_options.hpp"
#include "generators/crd_size_limit.hpp"
#include "generators/generator.hpp"

namespace crdsmith::generators {

struct CrdOptions {
  SchemaOptions schema;
  std::string header_file;
  std::string year;  // Replaces the word YEAR in the header.
  bool omit_tool_version = false;
  std::optional<bool> preserve_unknown_fields;
  std::optional<std::size_t> max_crd_bytes;  // See `limit_crd_size`.
};

// Generates a CRD manifest named GROUP_PLURAL.yaml for each kind.
class CrdGenerator final : public Generator {
 public:
  // `generate` appends to `truncations` for each CRD that exceeds `options.max_crd_bytes`.
  CrdGenerator(CrdOptions options, std::vector<TruncationSummary>& truncations)
      : options_(std::move(options)), truncations_(truncations) {}

  void register_markers(markers::Registry& registry) const override;
  Result<std::vector<GeneratedFile>> generate(GenerationContext& context) override;

 private:
  CrdOptions options_;
  std::vector<TruncationSummary>& truncations_;
};

}  // namespace crdsmith::generators
