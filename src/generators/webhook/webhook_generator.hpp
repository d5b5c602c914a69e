#pragma once

#include <string>
#include <utility>
#include <vector>

#include "generators/generator.hpp"

namespace crdsmith::generators {

struct WebhookOptions {
  std::string header_file;
  std::string year;  // Replaces the word YEAR in the header.
  // Does not add a missing final line feed to the header.
  bool matches_controller_gen = false;
};

// Generates manifests.yaml, with a MutatingWebhookConfiguration and a
// ValidatingWebhookConfiguration for the +kubebuilder:webhook markers. Generates no file if there
// are no such markers.
class WebhookGenerator final : public Generator {
 public:
  explicit WebhookGenerator(WebhookOptions options) : options_(std::move(options)) {}

  void register_markers(markers::Registry& registry) const override;
  Result<std::vector<GeneratedFile>> generate(GenerationContext& context) override;

 private:
  WebhookOptions options_;
};

}  // namespace crdsmith::generators
