#include "generators/crd/crd_generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/thread_pool.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "generators/crd/flatten.hpp"
#include "generators/crd/kind_index.hpp"
#include "generators/crd/marker_handlers.hpp"
#include "generators/crd/plural.hpp"
#include "generators/crd/source_diagnostics.hpp"
#include "generators/header_file.hpp"
#include "k8s/object_meta.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::generators {
namespace {

// A CRD without its schemas.
struct CrdSkeleton {
  Value crd;
  std::vector<VersionSource> sources;  // One source for each element of spec.versions.
};

Value make_base_crd(const ApiKind& kind, const CrdOptions& options) {
  const Value names = Value::map({{"kind", kind.name},
                                  {"listKind", kind.name + "List"},
                                  {"plural", get_plural_name(kind.name)},
                                  {"singular", to_lowercase(kind.name)}});
  Value crd = Value::map(
      {{"apiVersion", "apiextensions.k8s.io/v1"},
       {"kind", "CustomResourceDefinition"},
       {"spec", Value::map({{"group", kind.group}, {"names", names}, {"scope", "Namespaced"}})}});
  if (options.preserve_unknown_fields)
    crd.ensure("spec").ensure("preserveUnknownFields") = *options.preserve_unknown_fields;
  if (!options.omit_tool_version) {
    crd.ensure("metadata").ensure("annotations").ensure("controller-gen.kubebuilder.io/version") =
        "crdsmith-v" CRDSMITH_VERSION;
  }
  return crd;
}

CrdSkeleton build_skeleton(KindIndex& index, const ApiKind& kind, const CrdOptions& options) {
  CrdSkeleton skeleton{.crd = make_base_crd(kind, options)};
  Value entries = Value::list();
  for (const KindVersion& version : index.get_versions(kind)) {
    Value entry = Value::map({{"name", version.name}, {"served", true}, {"storage", false}});
    for (const markers::Marker& marker : index.get_markers(version)) {
      const MarkerHandler* handler = find_marker_handler(marker);
      if (handler != nullptr && handler->apply_to_crd)
        marker.report_if_error(handler->apply_to_crd({skeleton.crd, entry}, marker.arguments));
    }
    const SchemaNode& node = index.get_schema_node(version);
    if (entry.is_null()) continue;
    entries.append(std::move(entry));
    skeleton.sources.emplace_back(&node,
                                  golang::SourceLocation{version.decl->file, version.decl->name});
  }
  if (skeleton.sources.size() == 1) entries.items()[0].ensure("storage") = true;
  skeleton.crd.ensure("spec").ensure("versions") = std::move(entries);
  skeleton.crd.ensure("metadata").ensure("name") =
      skeleton.crd["spec"]["names"]["plural"].text() + "." + kind.group;
  if (!skeleton.sources.empty() && schema::Crd(skeleton.crd).get_served_versions().empty()) {
    skeleton.sources.back().location.report_error(kind.name + " serves no version",
                                                  "remove a +kubebuilder:unservedversion");
  }
  return skeleton;
}

}  // namespace

void CrdGenerator::register_markers(markers::Registry& registry) const {
  KindIndex::register_markers(registry);
}

Result<std::vector<GeneratedFile>> CrdGenerator::generate(GenerationContext& context) {
  Diagnostics& diagnostics = context.get_diagnostics();
  const std::string header = TRY(read_manifest_header(options_.header_file, options_.year,
                                                      options_.schema.matches_controller_gen));
  KindIndex index(context, options_.schema);
  std::vector<CrdSkeleton> skeletons;
  std::vector<GeneratedFile> files;
  for (const ApiKind& kind : TRY(index.find_kinds())) {
    CrdSkeleton skeleton = build_skeleton(index, kind, options_);
    if (skeleton.sources.empty()) continue;
    const std::string& crd_name = k8s::get_name(skeleton.crd);
    std::string name =
        fmt::format("{}_{}.yaml", kind.group, skeleton.crd["spec"]["names"]["plural"].text());
    if (std::ranges::contains(files, name, &GeneratedFile::name)) {
      skeleton.sources.back().location.report_error("another kind is also named " + crd_name,
                                                    "set +kubebuilder:resource:path on one");
    }
    files.emplace_back(std::move(name));
    skeletons.push_back(std::move(skeleton));
  }

  std::mutex diagnostics_mutex;
  std::vector<std::pair<Value, validation::FieldErrorList>> validation_failures(skeletons.size());
  for_each_index(skeletons.size(), get_core_count(), [&](std::size_t i) {
    Value crd = std::move(skeletons[i].crd);
    bool is_complete = true;
    for (std::size_t version_index = 0; version_index < skeletons[i].sources.size();
         ++version_index) {
      FlattenResult flattened = flatten_schema(*skeletons[i].sources[version_index].node,
                                               options_.schema.max_description_bytes);
      crd.ensure("spec")
          .ensure("versions")
          .items()[version_index]
          .ensure("schema")
          .ensure("openAPIV3Schema") = std::move(flattened.schema);
      const std::scoped_lock lock(diagnostics_mutex);
      for (const auto& [location, message] : flattened.errors) location.report_error(message);
      is_complete = is_complete && flattened.errors.empty();
    }
    if (const Result<> result = options_.schema.postprocess_crd(crd); !result) {
      const std::scoped_lock lock(diagnostics_mutex);
      diagnostics.insert({.message = result.error().message, .hint = result.error().hint});
    }
    if (options_.max_crd_bytes) {
      auto summary = limit_crd_size(crd, skeletons[i].sources, *options_.max_crd_bytes);
      const std::scoped_lock lock(diagnostics_mutex);
      if (!summary) {
        skeletons[i].sources.back().location.report_error(summary.error().message,
                                                          summary.error().hint);
      } else if (summary->final_bytes < summary->original_bytes) {
        truncations_.push_back(*std::move(summary));
      }
    }
    files[i].content = header + "---\n" + to_yaml(crd);
    if (!is_complete) return;
    // Validating the CRD's name also prevents path traversal out of the output directory.
    validation::FieldErrorList errors = find_crd_errors(
        crd, options_.schema.kubernetes_versions, [&](k8s::KubernetesVersion version) {
          return validation::check_generated_crd(crd, version);
        });
    if (!errors.empty()) validation_failures[i] = {std::move(crd), std::move(errors)};
  });
  std::ranges::sort(truncations_, {}, &TruncationSummary::crd_name);

  for (std::size_t i = 0; i < skeletons.size(); ++i)
    report_at_source(validation_failures[i].second, validation_failures[i].first,
                     skeletons[i].sources, context.get_marker_collector());
  return files;
}

}  // namespace crdsmith::generators
