#include "operations/generate.hpp"

#include <memory>
#include <mutex>
#include <ranges>

#include "k8s/object_meta.hpp"
#include "rules/rule_file.hpp"

namespace crdsmith::operations {
namespace {

// Creates a generator from its options, with one overload for each type of options.
struct GeneratorFactory {
  std::unique_ptr<generators::Generator> operator()(generators::CrdOptions options) const {
    options.schema.postprocess_crd = postprocess_crd;
    return std::make_unique<generators::CrdGenerator>(std::move(options), result.truncations);
  }

  std::unique_ptr<generators::Generator> operator()(generators::SchemaPatchOptions options) const {
    options.schema.postprocess_crd = postprocess_crd;
    return std::make_unique<generators::SchemaPatchGenerator>(std::move(options),
                                                              result.patch_summary);
  }

  std::unique_ptr<generators::Generator> operator()(generators::DeepCopyOptions options) const {
    return std::make_unique<generators::DeepCopyGenerator>(std::move(options));
  }

  std::unique_ptr<generators::Generator> operator()(generators::RbacOptions options) const {
    return std::make_unique<generators::RbacGenerator>(std::move(options));
  }

  std::unique_ptr<generators::Generator> operator()(generators::WebhookOptions options) const {
    return std::make_unique<generators::WebhookGenerator>(std::move(options));
  }

  std::unique_ptr<generators::Generator> operator()(
      generators::ApplyConfigurationOptions options) const {
    return std::make_unique<generators::ApplyConfigurationGenerator>(std::move(options));
  }

  std::function<Result<>(Value& crd)> postprocess_crd;
  GenerateResult& result;
};

// Finds the stale files of one generator, with one overload for each type of options.
struct StaleFileSearch {
  generators::PathSet operator()(const generators::CrdOptions&) const {
    return finder.find_crd_files(directory);
  }
  generators::PathSet operator()(const generators::SchemaPatchOptions&) const { return {}; }
  generators::PathSet operator()(const generators::DeepCopyOptions&) const {
    return finder.find_deepcopy_files();
  }
  generators::PathSet operator()(const generators::RbacOptions& options) const {
    return finder.find_role_files(directory, options.file_name, options.role_name);
  }
  generators::PathSet operator()(const generators::WebhookOptions&) const {
    return finder.find_webhook_files(directory);
  }
  generators::PathSet operator()(const generators::ApplyConfigurationOptions&) const {
    return finder.find_apply_configuration_files();
  }

  const generators::StaleFileFinder& finder;
  const std::filesystem::path& directory;
};

}  // namespace

Result<GenerateResult> generate_files(const GenerateRequest& request) {
  const rules::RuleFiles rule_files = TRY(rules::RuleFiles::read(request.rules_paths));
  std::mutex decoration_mutex;
  std::vector<std::string> crd_names;
  const auto decorate_crd = [&](Value& crd) {
    const std::scoped_lock lock(decoration_mutex);
    crd_names.push_back(k8s::format_object_name(crd));
    return rule_files.decorate(crd);
  };

  GenerateResult result;
  const GeneratorFactory factory{decorate_crd, result};
  markers::Registry registry;
  std::vector<std::unique_ptr<generators::Generator>> instances;
  for (const GeneratorRequest& generator : request.generator_requests) {
    instances.push_back(std::visit(factory, generator.options));
    instances.back()->register_markers(registry);
  }

  generators::GenerationContext context(request.source, registry, result.diagnostics);
  for (const auto& [generator, instance] : std::views::zip(request.generator_requests, instances)) {
    std::vector<generators::GeneratedFile> files = TRY(instance->generate(context));
    if (!has_errors(result.diagnostics))
      TRY(generators::apply_output_rule(generator.output_rule, std::move(files), result.output));
  }
  if (has_errors(result.diagnostics))
    return GenerateResult{.diagnostics = std::move(result.diagnostics)};
  TRY(rule_files.reject_unused_rules(crd_names));
  if (!request.finds_stale_files) return result;
  const generators::StaleFileFinder finder(request.source, context, result.output);
  for (const auto& [options, output_rule] : request.generator_requests)
    result.stale_files.merge(std::visit(StaleFileSearch{finder, output_rule.directory}, options));

  return result;
}

markers::Registry make_marker_registry(GeneratorOptions options) {
  markers::Registry registry;
  GenerateResult unused_result;
  std::visit(GeneratorFactory{nullptr, unused_result}, std::move(options))
      ->register_markers(registry);
  return registry;
}

}  // namespace crdsmith::operations
