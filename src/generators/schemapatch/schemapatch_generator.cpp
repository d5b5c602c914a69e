#include "generators/schemapatch/schemapatch_generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <mutex>
#include <ranges>

#include "base/file.hpp"
#include "base/thread_pool.hpp"
#include "encoding/helm/template_mask.hpp"
#include "generators/crd/flatten.hpp"
#include "generators/crd/kind_index.hpp"
#include "generators/crd/source_diagnostics.hpp"
#include "input/documents.hpp"
#include "input/file_edit.hpp"
#include "schema/manifests.hpp"
#include "validation/crd/crd_check.hpp"
#include "value/difference.hpp"

namespace crdsmith::generators {
namespace {

// Maps "KIND.GROUP" and a version name to the Go type.
using GoKinds = std::map<std::string, std::map<std::string, KindVersion>>;

using PendingKinds = std::shared_future<Result<GoKinds>>;

Result<GoKinds> find_go_kinds(KindIndex& index) {
  GoKinds kinds;
  for (const ApiKind& kind : TRY(index.find_kinds())) {
    for (const KindVersion& version : index.get_versions(kind))
      kinds[kind.name + "." + kind.group].emplace(version.name, version);
  }
  return kinds;
}

// Returns the indexes of `paths` by descending file size, so that no thread starts a large file
// last.
std::vector<std::size_t> sort_indexes_by_descending_size(const std::vector<std::string>& paths) {
  std::multimap<std::uintmax_t, std::size_t, std::greater<>> by_size;
  std::error_code ignored_error;
  for (std::size_t i = 0; i < paths.size(); ++i)
    by_size.emplace(std::filesystem::file_size(paths[i], ignored_error), i);
  return {std::from_range, std::views::values(by_size)};
}

struct ValidationFailure {
  validation::FieldErrorList errors;
  Value crd;
  std::vector<VersionSource> sources;
};

struct FileResult {
  std::vector<ValidationFailure> validation_failures;
  std::optional<FileChange> file;
  std::vector<SchemaChange> changes;
  std::set<std::pair<std::string, std::string>> versions;
};

SchemaChange count_changes(const Value& before, const Value& after) {
  SchemaChange change;
  for (const Difference& difference : compute_differences(before, after)) {
    ++(difference.new_value != nullptr ? change.changed_count : change.removed_count);
  }
  change.added_count = compute_differences(after, before).size() - change.changed_count;
  return change;
}

// Copies the values that contain Helm template actions from `current` to `desired`.
void preserve_templated_values(const Value& current, Value& desired) {
  if (is_templated(current)) desired = current;
  for (const auto& [key, member] : current.members()) {
    if (Value* desired_member = desired.find(key)) {
      preserve_templated_values(member, *desired_member);
    } else if (desired.is_map() && is_templated(member)) {
      desired.ensure(key) = member;
    }
  }
  if (desired.is_list() && std::ranges::any_of(current.items(), is_templated)) desired = current;
}

Result<> reject_templated_value(const Value& value, std::string_view description,
                                const std::string& path) {
  if (!is_templated(value)) return {};
  return make_bad_input_error(
      fmt::format("{}: {} depends on the chart's values, so the schema cannot be patched",
                  format_location(path, value.position()), description),
      "write it once, without template actions");
}

class Patcher {
 public:
  Patcher(KindIndex& index, const SchemaOptions& options, const PendingKinds& kinds)
      : index_(index), options_(options), kinds_(kinds) {}

  // Thread-safe.
  Result<FileResult> patch_file(const std::string& path) {
    std::string bytes = TRY(read_file(path));
    // A chart's other templates may not be valid YAML until they are rendered.
    if (bytes.contains("{{") && !bytes.contains("CustomResourceDefinition")) return FileResult();
    FileResult result;
    bool has_crd = false;
    FileChange file = TRY(edit_documents(path, std::move(bytes), [&](Value& document) {
      has_crd = has_crd || schema::is_crd(document);
      return schema::is_crd(document) ? patch_crd(document, path, result) : Result<>();
    }));
    if (has_crd) result.file = std::move(file);
    return result;
  }

 private:
  Result<> patch_crd(Value& crd, const std::string& path, FileResult& result) {
    TRY(schema::check_crd_version(crd, format_location(path, crd.position())));
    const Value& spec = crd["spec"];
    for (const Value* part : {&spec, &spec["group"], &spec["names"]["kind"], &spec["versions"]}) {
      TRY(reject_templated_value(*part, "this part of the CRD", path));
    }
    const std::string kind = spec["names"]["kind"].text();
    // A Kustomize patch has no spec.names.kind.
    if (kind.empty() || !spec["versions"].is_list()) return {};
    const std::string key = kind + "." + spec["group"].text();
    const Result<GoKinds>& kinds = kinds_.get();
    if (!kinds) return std::unexpected(kinds.error());
    const auto go_kind = kinds->find(key);
    std::map<std::string, Value> before;
    std::vector<VersionSource> sources;
    for (Value& version : crd.ensure("spec").ensure("versions").items()) {
      TRY(reject_templated_value(version["name"], "the version's name", path));
      const std::string name = version["name"].text();
      result.versions.emplace(key, name);
      sources.emplace_back();
      if (go_kind == kinds->end() || !go_kind->second.contains(name)) continue;
      if (before.contains(name)) {
        return make_bad_input_error(fmt::format("{}: version {} is listed twice",
                                                format_location(path, version.position()), name),
                                    "list it once, with any template actions inside it");
      }
      TRY(reject_templated_value(version["schema"], "the schema", path));
      TRY(reject_templated_value(version["schema"]["openAPIV3Schema"], "the schema", path));
      before[name] = std::exchange(version.ensure("schema").ensure("openAPIV3Schema"),
                                   build_schema(go_kind->second.at(name), sources.back()));
    }
    TRY(options_.postprocess_crd(crd));
    // Validate the generated schemas before the templated values are restored.
    const std::vector<std::string> patched_versions(std::from_range, std::views::keys(before));
    if (patched_versions.empty()) return {};
    validation::FieldErrorList errors =
        find_crd_errors(crd, options_.kubernetes_versions, [&](k8s::KubernetesVersion version) {
          return validation::check_crd_schemas(crd, patched_versions, version);
        });
    if (!errors.empty())
      result.validation_failures.emplace_back(std::move(errors), crd, std::move(sources));
    for (Value& version : crd.ensure("spec").ensure("versions").items()) {
      const auto original = before.find(version["name"].text());
      if (original == before.end()) continue;
      Value& desired = version.ensure("schema").ensure("openAPIV3Schema");
      preserve_templated_values(original->second, desired);
      if (original->second == desired) continue;
      if (original->second.is_null()) original->second = Value::map();
      SchemaChange& change = result.changes.emplace_back(count_changes(original->second, desired));
      change.file = path;
      change.kind = kind;
      change.version = original->first;
    }
    return {};
  }

  Value build_schema(const KindVersion& version, VersionSource& source) {
    std::unique_lock lock(index_mutex_);
    const SchemaNode& node = index_.get_schema_node(version);
    lock.unlock();
    source = {&node, {version.decl->file, version.decl->name}};
    FlattenResult flattened = flatten_schema(node, options_.max_description_bytes);
    lock.lock();
    for (const auto& [location, message] : flattened.errors) location.report_error(message);
    // Validation errors in an incomplete schema would be follow-on errors.
    if (!flattened.errors.empty()) flattened.schema = Value::map({{"type", "object"}});
    return std::move(flattened.schema);
  }

  KindIndex& index_;
  const SchemaOptions& options_;
  const PendingKinds& kinds_;
  std::mutex index_mutex_;
};

using VersionSet = std::set<std::pair<std::string, std::string>>;

std::vector<std::string> get_unmatched_versions(const VersionSet& versions,
                                                const VersionSet& other_versions) {
  std::vector<std::string> names;
  for (const auto& [kind, version] : versions) {
    if (other_versions.contains({kind, version})) continue;
    const auto same_kind = other_versions.lower_bound({kind, ""});
    const std::string name = same_kind != other_versions.end() && same_kind->first == kind
                                 ? fmt::format("{} {}", kind, version)
                                 : kind;
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names;
}

// Names the file by its path relative to the element of `manifest_paths` that contains it.
GeneratedFile to_generated_file(FileChange change, const std::vector<std::string>& manifest_paths) {
  std::filesystem::path name = change.path.filename();
  for (const std::string& manifest_path : manifest_paths) {
    const std::filesystem::path relative = change.path.lexically_relative(manifest_path);
    if (relative.empty() || relative == "." || *relative.begin() == "..") continue;
    name = relative;
    break;
  }
  return {name.string(), std::move(change.new_content), std::move(change.path),
          std::move(change.old_content)};
}

}  // namespace

void SchemaPatchGenerator::register_markers(markers::Registry& registry) const {
  KindIndex::register_markers(registry);
}

Result<std::vector<GeneratedFile>> SchemaPatchGenerator::generate(GenerationContext& context) {
  Diagnostics& diagnostics = context.get_diagnostics();
  const std::vector<std::string> paths = TRY(list_files(options_.manifest_paths));
  KindIndex index(context, options_.schema);
  // Load the Go packages while the first manifests are parsed.
  const PendingKinds kinds = std::async(std::launch::async, find_go_kinds, std::ref(index));
  Patcher patcher(index, options_.schema, kinds);
  std::vector<Result<FileResult>> results(paths.size());
  const std::vector<std::size_t> order = sort_indexes_by_descending_size(paths);
  for_each_index(paths.size(), get_core_count(),
                 [&](std::size_t i) { results[order[i]] = patcher.patch_file(paths[order[i]]); });

  VersionSet go_versions;
  for (const auto& [kind, versions] : TRY(kinds.get())) {
    for (const std::string& version : std::views::keys(versions))
      go_versions.emplace(kind, version);
  }

  std::vector<GeneratedFile> files;
  VersionSet manifest_versions;
  for (Result<FileResult>& result : results) {
    if (!result) {
      diagnostics.insert({.message = result.error().message, .hint = result.error().hint});
      continue;
    }
    for (const auto& [errors, crd, sources] : result->validation_failures)
      report_at_source(errors, crd, sources, context.get_marker_collector());
    if (std::optional<FileChange>& file = result->file)
      files.push_back(to_generated_file(*std::move(file), options_.manifest_paths));
    summary_.changes.append_range(result->changes);
    manifest_versions.insert_range(result->versions);
  }
  summary_.only_in_go = get_unmatched_versions(go_versions, manifest_versions);
  summary_.only_in_manifests = get_unmatched_versions(manifest_versions, go_versions);
  return files;
}

}  // namespace crdsmith::generators
