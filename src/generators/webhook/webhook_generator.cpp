#include "generators/webhook/webhook_generator.hpp"

#include <fmt/format.h>

#include <map>

#include "generators/header_file.hpp"
#include "generators/package_markers.hpp"
#include "generators/webhook/webhook_builder.hpp"

namespace crdsmith::generators {
namespace {

constexpr const char* kWebhookMarker = "kubebuilder:webhook";
constexpr const char* kWebhookConfigurationMarker = "kubebuilder:webhookconfiguration";

// Collects the markers of one MutatingWebhookConfiguration or ValidatingWebhookConfiguration.
class WebhookConfiguration {
 public:
  WebhookConfiguration(std::string_view type, const markers::MarkerCollector& collector)
      : type_(type), collector_(collector) {}

  void add_marker(const markers::Marker& marker) {
    if (marker.definition->name == kWebhookConfigurationMarker) return set_name_marker(marker);
    std::optional<Value> webhook = build_webhook(marker, collector_);
    if (!webhook) return;
    std::string name = (*webhook)["name"].text();
    if (webhooks_.contains(name)) {
      collector_.report_if_misuse(
          marker, make_bad_input_error(
                      fmt::format("another {} webhook is also named {}", to_lowercase(type_), name),
                      "give each webhook its own name"));
    }
    webhooks_.emplace(std::move(name), *std::move(webhook));
  }

  // Returns an empty string if there are no webhooks.
  std::string format_document() const {
    if (webhooks_.empty()) return {};
    std::string name = name_marker_ != nullptr ? name_marker_->arguments["name"].text() : "";
    if (name.empty()) name = to_lowercase(type_) + "-webhook-configuration";
    Value manifest = Value::map({{"apiVersion", "admissionregistration.k8s.io/v1"},
                                 {"kind", fmt::format("{}WebhookConfiguration", type_)},
                                 {"metadata", Value::map({{"name", name}})}});
    for (const auto& [webhook_name, webhook] : webhooks_)
      manifest.ensure("webhooks").append(webhook);
    return "---\n" + to_yaml(manifest);
  }

 private:
  // As in controller-gen, the marker of the last package takes precedence.
  void set_name_marker(const markers::Marker& marker) {
    const markers::Marker* previous = std::exchange(name_marker_, &marker);
    if (previous == nullptr) return;
    const Result<> error = make_bad_input_error(
        fmt::format("another marker already names the {}WebhookConfiguration \"{}\"", type_,
                    previous->arguments["name"].text()),
        "remove one of the markers");
    if (&previous->location.file->get_package() == &marker.location.file->get_package()) {
      marker.report_if_error(error);
    } else if (previous->arguments != marker.arguments) {
      collector_.report_if_misuse(marker, error);
    }
  }

  std::string_view type_;  // "Mutating" or "Validating".
  const markers::MarkerCollector& collector_;
  const markers::Marker* name_marker_ = nullptr;
  std::multimap<std::string, Value> webhooks_;
};

}  // namespace

void WebhookGenerator::register_markers(markers::Registry& registry) const {
  using enum markers::Parameter::Type;
  register_package_marker(registry, {kWebhookMarker,
                                     markers::kPackage,
                                     {{"name"},
                                      {"mutating", Boolean},
                                      {"failurePolicy"},
                                      {"groups", Strings},
                                      {"versions", Strings},
                                      {"resources", Strings},
                                      {"verbs", Strings},
                                      {"admissionReviewVersions", Strings},
                                      {"sideEffects", String, true},
                                      {"path", String, true},
                                      {"url", String, true},
                                      {"serviceName", String, true},
                                      {"serviceNamespace", String, true},
                                      {"servicePort", Integer, true},
                                      {"matchPolicy", String, true},
                                      {"reinvocationPolicy", String, true},
                                      {"timeoutSeconds", Integer, true},
                                      {"webhookVersions", Strings, true},
                                      {"patch", String, true}},
                                     "Adds an admission webhook"});
  register_package_marker(registry, {kWebhookConfigurationMarker,
                                     markers::kPackage,
                                     {{"mutating", Boolean}, {"name", String, true}},
                                     "Names the mutating or validating webhook configuration"});
}

Result<std::vector<GeneratedFile>> WebhookGenerator::generate(GenerationContext& context) {
  const std::string header = TRY(
      read_manifest_header(options_.header_file, options_.year, options_.matches_controller_gen));
  WebhookConfiguration mutating("Mutating", context.get_marker_collector());
  WebhookConfiguration validating("Validating", context.get_marker_collector());
  for (const markers::Marker* marker : TRY(find_package_markers(context, kWebhookMarker)))
    (marker->arguments["mutating"].is_true() ? mutating : validating).add_marker(*marker);
  const std::string documents = mutating.format_document() + validating.format_document();
  std::vector<GeneratedFile> files;
  if (!documents.empty()) files.emplace_back("manifests.yaml", header + documents);
  return files;
}

}  // namespace crdsmith::generators
