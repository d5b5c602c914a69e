#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "generators/generator.hpp"

namespace crdsmith::generators {

inline constexpr std::string_view kDeepCopyFileName = "zz_generated.deepcopy.go";

struct DeepCopyOptions {
  std::string header_file;
  std::string year;  // Replaces the word YEAR in the header.
};

// controller-gen's `object` generator. Generates the DeepCopy, DeepCopyInto and DeepCopyObject
// methods of each root package, in a file named `kDeepCopyFileName`.
class DeepCopyGenerator final : public Generator {
 public:
  explicit DeepCopyGenerator(DeepCopyOptions options) : options_(std::move(options)) {}

  void register_markers(markers::Registry& registry) const override;
  Result<std::vector<GeneratedFile>> generate(GenerationContext& context) override;

 private:
  DeepCopyOptions options_;
};

}  // namespace crdsmith::generators
