#include "conversion/manifests/patch_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/text_file.hpp"
#include "encoding/helm/document_header.hpp"
#include "encoding/helm/template_mask.hpp"
#include "k8s/formats/pattern.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::conversion {
namespace {

namespace fs = std::filesystem;

// An object of a kind and version that the command changes.
struct Resource {
  TypeChange change;
  std::string group;
  std::string version;
  std::string kind;
  std::string name;
  bool needs_edit = false;
  bool is_in_changed_file = false;
  Value object;
  Value edited_object;
};

struct ResourceFile {
  std::vector<Resource> resources;
  std::set<std::string> kinds;  // Of all its objects.
};

// For a Helm template that is not YAML, each object has only an apiVersion and a kind.
Result<std::vector<Value>> read_resource_objects(const fs::path& file) {
  Result<std::vector<Value>> objects = read_kustomize_file(file);
  if (objects || !is_chart_template(file)) return objects;
  const std::string text = TRY(read_text(file));
  return scan_document_headers(text) | std::views::transform([](const DocumentHeader& header) {
           return Value::map({{"apiVersion", header.api_version}, {"kind", header.kind}});
         }) |
         std::ranges::to<std::vector>();
}

// Kustomize interprets a selector's fields as regular expressions that must match the whole string.
bool matches_selector_field(const std::string& pattern, const std::string& text) {
  if (pattern.empty() || pattern == text) return true;
  const auto compiled = formats::Pattern::compile("^(?:" + pattern + ")$");
  return compiled && compiled->has_match(text);
}

// Returns the selector of a `target`, a variable's `objref` or a strategic merge patch.
Value make_selector(const Value& source) {
  Value selector = source;
  if (const std::string& api_version = source["apiVersion"].text(); !api_version.empty()) {
    selector.ensure("group") = k8s::parse_api_version(api_version).group;
    selector.ensure("version") = k8s::parse_api_version(api_version).version;
  }
  if (source["metadata"].is_map()) selector.ensure("name") = source["metadata"]["name"];
  return selector;
}

std::pair<std::size_t, std::size_t> count_scalars_and_lists(const Value& value) {
  std::pair<std::size_t, std::size_t> counts{value.is_map() || value.is_list() ? 0 : 1,
                                             value.is_list() ? 1 : 0};
  const auto add = [&](const Value& inner) {
    const auto [scalar_count, list_count] = count_scalars_and_lists(inner);
    counts = {counts.first + scalar_count, counts.second + list_count};
  };
  std::ranges::for_each(value.items(), add);
  std::ranges::for_each(value.members(), add, &Member::value);
  return counts;
}

class PatchChecker {
 public:
  PatchChecker(const FindTypeChange& find_change, std::span<const FileChange> changes)
      : find_change_(find_change) {
    for (const FileChange& change : changes) changed_files_.insert(get_canonical_path(change.path));
  }

  void check_build(const Kustomizations::Build& build) {
    const auto is_changed = [&](const fs::path& file) { return changed_files_.contains(file); };
    has_changed_patch_ = std::ranges::any_of(build.patches, is_changed, &KustomizePatch::file) ||
                         std::ranges::any_of(build.base_patches, is_changed, &KustomizePatch::file);
    if (!has_changed_patch_ && std::ranges::none_of(build.resource_files, is_changed)) return;
    std::vector<const Resource*> resources;
    std::set<std::string> local_kinds;
    bool has_remote_resource = false;
    std::error_code error;
    for (const fs::path& file : build.resource_files) {
      if (const Result<ResourceFile>& content = get_resource_file(file)) {
        for (const Resource& resource : content->resources) resources.push_back(&resource);
        local_kinds.insert_range(content->kinds);
      } else if (!fs::exists(file, error)) {
        has_remote_resource = true;
      } else if (has_changed_patch_) {
        // An unreadable file is not edited, which is an error only if a patch for that file may be
        // edited.
        add_error(make_kustomize_read_error("a resource", content.error()));
      }
    }
    for (const KustomizePatch* patch : build.patches) {
      check_patch(*patch, resources);
      if (has_remote_resource) reject_edit_for_remote_resource(*patch, local_kinds);
    }
    // Two patches may set a deprecated field that their resource lacks.
    std::erase_if(resources, [](const Resource* resource) { return resource->needs_edit; });
    if (!has_changed_patch_ || resources.empty()) return;
    for (const KustomizePatch* patch : build.base_patches) check_patch(*patch, resources);
  }

  void add_error(Error error) {
    if (!std::ranges::contains(errors_, error.message, &Error::message))
      errors_.push_back(std::move(error));
  }

  std::vector<Error> take_errors() && { return std::move(errors_); }

 private:
  const Result<ResourceFile>& get_resource_file(const fs::path& file) {
    const auto [entry, is_new] = resources_.try_emplace(file);
    if (!is_new) return entry->second;
    const Result<std::vector<Value>> objects = read_resource_objects(file);
    if (!objects) return entry->second = std::unexpected(objects.error());
    const bool is_changed = changed_files_.contains(file);
    const bool is_changed_template = is_changed && is_chart_template(file);
    for (const Value& object : *objects) {
      entry->second->kinds.insert(object["kind"].text());
      std::optional<TypeChange> change = find_change_(object);
      if (!change) continue;
      Value edited = object;
      const bool needs_edit =
          !change->transform_object(edited) || edited != object || is_changed_template;
      entry->second->resources.emplace_back(*std::move(change), std::string(k8s::get_group(object)),
                                            k8s::get_version(object), object["kind"].text(),
                                            k8s::get_name(object), needs_edit, is_changed, object,
                                            std::move(edited));
    }
    return entry->second;
  }

  void reject_edit_for_remote_resource(const KustomizePatch& patch,
                                       const std::set<std::string>& local_kinds) {
    for (const Value& document : patch.documents) {
      const std::string& kind = document["kind"].text();
      if (local_kinds.contains(kind) || !find_edited_document(patch, document)) continue;
      add_error(make_refused_error(
                    fmt::format("{}: this patch would be edited, but its {} is in a remote or "
                                "missing resource, whose version and fields are unknown",
                                patch.location, kind),
                    "rewrite the patch by hand when that resource changes, and leave its file out "
                    "of the inputs")
                    .error());
    }
  }

  void check_patch(const KustomizePatch& patch, std::span<const Resource* const> resources) {
    if (patch.read_error)
      add_error(make_kustomize_read_error("the patch at " + patch.location, *patch.read_error));
    if (!patch.target.is_null() && patch.documents.empty())
      check_document(patch, Value(), resources);
    for (const Value& document : patch.documents) check_document(patch, document, resources);
  }

  // `document` is one of `patch.documents`, or null.
  void check_document(const KustomizePatch& patch, const Value& document,
                      std::span<const Resource* const> resources) {
    const Value selector = make_selector(patch.target.is_null() ? document : patch.target);
    std::vector<const Resource*> selected;
    for (const Resource* resource : resources) {
      if (matches_selector_field(selector["group"].text(), resource->group) &&
          matches_selector_field(selector["kind"].text(), resource->kind))
        selected.push_back(resource);
    }
    // An overlay may rename a resource, so a name narrows the selection only if a manifest has that
    // name.
    const auto has_name = [&](const Resource* resource) {
      return matches_selector_field(selector["name"].text(), resource->name);
    };
    if (std::ranges::any_of(selected, has_name)) std::erase_if(selected, std::not_fn(has_name));
    for (const Resource* resource : selected) {
      if (!matches_selector_field(selector["version"].text(), resource->version)) continue;
      if (Result<> result = check_resource(patch, document, selector, *resource); !result) {
        Error error = std::move(result).error();
        error.message = fmt::format("{}: this {} {}", patch.location, patch.noun, error.message);
        add_error(std::move(error));
      }
    }
  }

  // Returns the new content of `document`, or `std::nullopt` if the command does not edit it.
  std::optional<Value> find_edited_document(const KustomizePatch& patch,
                                            const Value& document) const {
    const auto change = changed_files_.contains(patch.file) ? find_change_(document) : std::nullopt;
    Value edited = document;
    if (!change || !change->transform_object(edited) || edited == document) return std::nullopt;
    return edited;
  }

  // `selector` matches `resource` before the edit. An error message omits its grammatical subject,
  // which is the patch.
  Result<> check_resource(const KustomizePatch& patch, const Value& document, const Value& selector,
                          const Resource& resource) const {
    const TypeChange& change = resource.change;
    const std::string& version = change.new_version;
    const bool is_conversion = version != resource.version;
    const std::string subject = resource.kind + (resource.name.empty() ? "" : " " + resource.name);
    const std::optional<Value> edited_document = find_edited_document(patch, document);
    if (resource.needs_edit && !resource.is_in_changed_file) {
      if (!edited_document) return {};
      return make_refused_error(
          is_conversion
              ? fmt::format("would be converted to {}, but its {} stays in {}", version, subject,
                            resource.version)
              : fmt::format("would be normalized, but its {} keeps deprecated fields", subject),
          "add the resource's file to the inputs");
    }
    if (!resource.needs_edit && !has_changed_patch_) return {};

    std::string hint =
        is_conversion
            ? fmt::format("rewrite the {0} for {1}, with {1} as its version, and run this again",
                          patch.noun, version)
            : fmt::format("rewrite the {} for the new fields, and run this again", patch.noun);
    const bool is_own_selector = patch.target.is_null();
    if (is_own_selector && !patch.file.empty() && !edited_document)
      hint = "add the patch's file to the inputs, or " + hint;
    if (!(edited_document && is_own_selector) &&
        !matches_selector_field(selector["version"].text(), version)) {
      return make_refused_error(fmt::format("targets {} in {}, and would not apply to {}", subject,
                                            resource.version, version),
                                hint);
    }
    const auto make_conflict_error = [&](const Path& path) {
      return make_refused_error(
          fmt::format("depends on {} of {}, which {} changes", path.to_string(), subject,
                      is_conversion ? "converting to " + version : "normalizing"),
          hint);
    };
    std::vector<FieldAccess> accesses = list_merge_patch_writes(document);
    if (edited_document) {
      for (const FieldAccess& access : accesses) {
        if (const auto path = find_reparented_field(access, change))
          return make_conflict_error(*path);
      }
      // Normalization retains the deprecated fields that a patch deletes.
      accesses = list_merge_patch_writes(is_conversion ? Value() : *edited_document);
    }
    accesses.append_range(patch.accesses);
    for (const FieldAccess& access : accesses) {
      const Result<std::optional<Path>> path = find_conflicting_field(access, change);
      if (!path) return make_refused_error("has an invalid value: " + path.error().message, hint);
      if (const std::optional<Path>& conflict = *path) return make_conflict_error(*conflict);
      // A JSON patch does not create the parent of its path.
      if (!document.is_null() || !access.value) continue;
      if (const auto parent = find_removed_parent(access, resource.object, resource.edited_object))
        return make_conflict_error(*parent);
    }
    if (!edited_document) return {};
    if (const auto path =
            find_differently_merged_field(resource.object, document, *edited_document, change)) {
      return make_refused_error(fmt::format("would give {} of {} a different value after the edit",
                                            path->to_string(), subject),
                                hint);
    }
    return {};
  }

  const FindTypeChange& find_change_;
  std::set<fs::path> changed_files_;
  bool has_changed_patch_ = false;  // Applies to the current build.
  std::map<fs::path, Result<ResourceFile>> resources_;
  std::vector<Error> errors_;
};

}  // namespace

std::vector<Error> find_incompatible_patches(const Kustomizations& kustomizations,
                                             std::span<const FileChange> changes,
                                             const FindTypeChange& find_change) {
  if (changes.empty()) return {};
  PatchChecker checker(find_change, changes);
  for (const Error& error : kustomizations.get_read_errors()) checker.add_error(error);
  for (const Kustomizations::Build& build : kustomizations.list_builds())
    checker.check_build(build);
  return std::move(checker).take_errors();
}

Result<> check_converted_patch(const Value& original, const Value& converted) {
  if (count_scalars_and_lists(original) == count_scalars_and_lists(converted)) return {};
  return make_refused_error(
      "this is a Kustomize patch, and the edit adds or removes values or lists in it, which "
      "may change how it merges",
      "rewrite the patch by hand, and run this again");
}

}  // namespace crdsmith::conversion
