#include "conversion/manifests/kustomization_reader.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/file.hpp"
#include "encoding/duplicate_keys.hpp"
#include "input/documents.hpp"

namespace crdsmith::conversion {
namespace {

namespace fs = std::filesystem;

std::string format_relative_path(const fs::path& file) {
  std::error_code error;
  const fs::path relative = file.lexically_relative(fs::current_path(error));
  return (relative.empty() || relative.native().starts_with("../../") ? file : relative).string();
}

// Accepts duplicate keys, as kubectl does.
Result<std::vector<Value>> parse_kustomize_text(std::string_view text, std::string_view source) {
  DuplicateKeyCollector repeats;
  return parse_documents(text, source, 0, &repeats);
}

std::vector<std::string> split_json_pointer(const std::string& pointer) {
  std::vector<std::string> path = split_nonempty_parts(pointer, '/');
  for (std::string& key : path) key = replace_all(replace_all(key, "~1", "/"), "~0", "~");
  return path;
}

// Splits a path such as `spec/ports[]/name`, in which a backslash escapes a slash.
std::vector<std::string> split_field_spec_path(const std::string& path) {
  return split_json_pointer(replace_all(replace_all(path, "\\/", "~1"), "[]", ""));
}

// Returns the fields that a path such as `spec.ports.[name=web].port` or `spec.ports[0].port`
// accesses, which include the keys that select its list items.
std::vector<FieldAccess> parse_dotted_path(std::string_view text) {
  std::vector<FieldAccess> accesses;
  std::vector<std::string> path;
  while (!text.empty()) {
    const bool is_bracketed = text.starts_with('[');
    text.remove_prefix(is_bracketed ? 1 : 0);
    const std::string_view element = text.substr(0, text.find_first_of(is_bracketed ? "]" : ".["));
    text.remove_prefix(element.size());
    if (text.starts_with(']') || text.starts_with('.')) text.remove_prefix(1);
    if (is_bracketed && element.contains('=')) {
      path.emplace_back("*");
      if (!element.starts_with('='))
        accesses.emplace_back(path).path.emplace_back(element.substr(0, element.find('=')));
    } else if (!element.empty()) {
      path.emplace_back(element);
    }
  }
  accesses.emplace_back(std::move(path));
  return accesses;
}

class KustomizationReader {
 public:
  // Paths are relative to `directory`.
  KustomizationReader(const fs::path& file, fs::path directory)
      : directory_(std::move(directory)), file_name_(format_relative_path(file)) {}

  Kustomization read_settings(const Value& settings) && {
    for (const char* field : {"resources", "bases"}) {
      for (const std::string& path : settings[field].texts())
        result_.resources.push_back(resolve_path(path));
    }
    for (const Value& chart : settings["helmCharts"].items())
      add_chart(chart, settings["helmGlobals"]["chartHome"].text());
    for (const std::string& path : settings["components"].texts())
      result_.components.push_back(resolve_path(path));
    for (const char* field : {"patches", "patchesJson6902", "patchesStrategicMerge"}) {
      for (const Value& patch : settings[field].items()) read_patch(patch, patch);
    }
    read_replacements(settings["replacements"], Value());
    for (const Value& variable : settings["vars"].items()) {
      add_selection(
          "variable", variable, variable["objref"],
          Value::list({variable["fieldref"]["fieldpath"], variable["fieldref"]["fieldPath"]}));
    }
    for (const Value& entry : settings["labels"].items()) read_field_specs(entry["fields"], entry);
    for (const Value& entry : settings["images"].items()) add_image_fields(entry);
    for (const Value& entry : settings["transformers"].items())
      read_transformers(entry.text(), entry);
    read_openapi(settings["openapi"]["path"]);

    const std::size_t local_count = result_.patches.size();
    for (const Value& entry : settings["configurations"].items()) read_configuration(entry);
    for (const Value& entry : settings["crds"].items()) {
      for (const Value& types : read_documents_or_add_error(entry.text(), entry))
        read_crd_types(types, entry);
    }
    for (KustomizePatch& patch : std::span(result_.patches).subspan(local_count))
      patch.is_inherited = true;
    return std::move(result_);
  }

 private:
  fs::path resolve_path(const std::string& path) const {
    return get_canonical_path(directory_ / path);
  }

  bool is_existing_path(const std::string& path) const {
    std::error_code error;
    return fs::exists(resolve_path(path), error);
  }

  // The directory does not exist until Kustomize has pulled a chart that has a `repo`.
  void add_chart(const Value& chart, const std::string& chart_home) {
    const std::string& name = chart["name"].text();
    fs::path directory = chart_home.empty() ? "charts" : chart_home;
    if (chart["repo"].is_string() && chart["version"].is_string())
      directory /= name + "-" + chart["version"].text();
    result_.resources.push_back(resolve_path(directory / name));
  }

  // `text` is a path or inline YAML. `location` is the part of the kustomization that contains
  // `text`.
  Result<std::vector<Value>> read_inline_or_file_documents(const std::string& text,
                                                           const std::string& location) const {
    if (is_existing_path(text)) return read_kustomize_file(resolve_path(text));
    std::vector<Value> documents = TRY(parse_kustomize_text(text, "the text at " + location));
    // A path parses as a string.
    if (std::ranges::any_of(documents, &Value::is_string))
      return read_kustomize_file(resolve_path(text));
    return documents;
  }

  // Returns the documents at `text`. If they cannot be read, adds a patch with the error instead.
  std::vector<Value> read_documents_or_add_error(const std::string& text, const Value& origin) {
    std::string location = format_location(file_name_, origin.position());
    Result<std::vector<Value>> documents = read_inline_or_file_documents(text, location);
    if (documents) return *std::move(documents);
    result_.patches.push_back(
        {.location = std::move(location), .read_error = std::move(documents).error()});
    return {};
  }

  // `entry` is a map with a target, or a string. `origin` is the part of the file that references
  // `entry`.
  void read_patch(const Value& entry, const Value& origin) {
    KustomizePatch patch{format_location(file_name_, origin.position()), entry["target"]};
    for (const Value* source :
         {&entry, &entry["path"], &entry["patch"], &entry["jsonOp"], &entry["patches"]}) {
      if (source->text().empty()) continue;
      if (is_existing_path(source->text())) patch.file = resolve_path(source->text());
      patch.documents.append_range(read_documents_or_add_error(source->text(), origin));
    }
    // Flux also accepts patches as YAML values.
    if (entry["patch"].is_list()) patch.documents.push_back(entry["patch"]);
    if (entry["patch"].is_null() && entry["target"].is_null() && !entry["spec"].is_null())
      patch.documents.push_back(entry);
    for (const Value& document : patch.documents) {
      for (const Value& operation : document.items()) {
        const std::string& type = operation["op"].text();
        const bool has_known_value = type == "add" || type == "replace" || type == "remove";
        patch.accesses.emplace_back(
            split_json_pointer(operation["path"].text()),
            has_known_value ? std::optional(operation["value"]) : std::nullopt);
        if (operation["from"].is_string())
          patch.accesses.emplace_back(split_json_pointer(operation["from"].text()));
      }
    }
    std::erase_if(patch.documents, [](const Value& document) { return !document.is_map(); });
    result_.patches.push_back(std::move(patch));
  }

  // `origin` is null if `replacements` is in the kustomization itself.
  void read_replacements(const Value& replacements, const Value& origin) {
    for (const Value& entry : replacements.items()) {
      const Value& location = origin.is_null() ? entry : origin;
      read_replacement(entry, location);
      if (!entry["path"].is_string()) continue;
      for (const Value& document : read_documents_or_add_error(entry["path"].text(), location)) {
        read_replacement(document, location);
        for (const Value& item : document.items()) read_replacement(item, location);
      }
    }
  }

  void read_replacement(const Value& entry, const Value& origin) {
    add_selection("replacement", origin, entry["source"],
                  Value::list({entry["source"]["fieldPath"]}));
    for (const Value& target : entry["targets"].items()) {
      add_selection("replacement", origin, target["select"], target["fieldPaths"]);
      for (const Value& rejected : target["reject"].items())
        add_selection("replacement", origin, rejected, {});
    }
  }

  // `text` is inline YAML, a file, or a directory whose kustomization builds the transformers.
  void read_transformers(const std::string& text, const Value& origin) {
    if (text.starts_with("https://")) return;
    const fs::path path = resolve_path(text);
    if (std::error_code error; fs::is_directory(path, error)) {
      if (!transformer_directories_.insert(path).second) return;
      for (const char* name : kKustomizationFileNames) {
        if (!fs::exists(path / name, error)) continue;
        for (const Value& settings : read_documents_or_add_error(path / name, origin)) {
          for (const std::string& resource : settings["resources"].texts()) {
            if (!resource.starts_with("https://")) read_transformers(path / resource, origin);
          }
        }
      }
      return;
    }
    for (const Value& transformer : read_documents_or_add_error(text, origin)) {
      const std::string& kind = transformer["kind"].text();
      if (kind.starts_with("Patch")) read_patch(transformer, origin);
      if (kind == "ImageTagTransformer") add_image_fields(origin);
      for (const Value& file : transformer["paths"].items()) read_patch(file, origin);
      read_replacements(transformer["replacements"], origin);
      read_field_specs(transformer["fieldSpecs"], origin);
      for (const Value& target : transformer["targets"].items()) {
        add_patch("transformer", origin,
                  target["selector"].is_map() ? target["selector"] : Value::map())
            .accesses.emplace_back(split_field_spec_path(target["fieldPath"].text()));
      }
    }
  }

  // Each item of `specs` has a group, version, kind and path, all optional. An item of
  // `nameReference` selects the referenced objects, and has nested `fieldSpecs`.
  void read_field_specs(const Value& specs, const Value& origin) {
    for (const Value& spec : specs.items()) {
      if (!spec.is_map()) continue;
      add_patch("field spec", origin, spec)
          .accesses.emplace_back(split_field_spec_path(spec["path"].text()));
      read_field_specs(spec["fieldSpecs"], origin);
    }
  }

  void read_configuration(const Value& entry) {
    for (const Value& document : read_documents_or_add_error(entry.text(), entry)) {
      for (const Member& section : document.members()) read_field_specs(section.value, entry);
    }
  }

  // Kustomize sets the images of these lists in objects of every kind.
  void add_image_fields(const Value& origin) {
    KustomizePatch& patch = add_patch("image", origin, Value::map());
    for (const char* list : {"containers", "initContainers"})
      patch.accesses.push_back({.path = {list, "*", "image"}, .is_at_any_depth = true});
  }

  // The schemas in the file `entry` determine the merge strategy of patches, for the versions that
  // those schemas list.
  void read_openapi(const Value& entry) {
    if (!entry.is_string()) return;
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> versions;
    for (const Value& document : read_documents_or_add_error(entry.text(), entry)) {
      for (const Member& definition : document["definitions"].members()) {
        for (const Value& type : definition.value["x-kubernetes-group-version-kind"].items())
          versions[{type["group"].text(), type["kind"].text()}].push_back(type["version"].text());
      }
    }
    for (const auto& [type, names] : versions) {
      add_patch("OpenAPI schema", entry,
                Value::map({{"group", type.first},
                            {"kind", type.second},
                            {"version", join_strings(names, "|")}}));
    }
  }

  // `types` maps a name such as `example.com/v1.Widget` to OpenAPI properties, in which an
  // x-kubernetes extension declares a field spec.
  void read_crd_types(const Value& types, const Value& origin) {
    for (const Member& type : types.members()) {
      const std::string kind = type.key.substr(type.key.rfind('.') + 1);
      std::vector<std::string> type_names = {type.key};
      add_crd_fields(types, type_names, {},
                     add_patch("field spec", origin, Value::map({{"kind", kind}})));
    }
  }

  // `type_names` contains the type names of the ancestors of `path`, followed by the type name of
  // `path`.
  static void add_crd_fields(const Value& types, std::vector<std::string>& type_names,
                             std::vector<std::string> path, KustomizePatch& patch) {
    const Value& type = types[type_names.back()];
    path.emplace_back();
    for (const auto& [name, property] :
         (type["Schema"].is_map() ? type["Schema"] : type["schema"])["properties"].members()) {
      path.back() = name;
      if (std::ranges::any_of(property.members(), [](const Member& member) {
            return member.key.starts_with("x-kubernetes-object-ref") ||
                   member.key == "x-kubernetes-annotation" ||
                   member.key == "x-kubernetes-identity" ||
                   member.key == "x-kubernetes-label-selector";
          }))
        patch.accesses.emplace_back(path);
      if (std::ranges::contains(type_names, property["$ref"].text())) continue;
      type_names.push_back(property["$ref"].text());
      add_crd_fields(types, type_names, path, patch);
      type_names.pop_back();
    }
  }

  KustomizePatch& add_patch(const char* noun, const Value& origin, const Value& selector) {
    return result_.patches.emplace_back(format_location(file_name_, origin.position()), selector,
                                        noun);
  }

  void add_selection(const char* noun, const Value& origin, const Value& selector,
                     const Value& field_paths) {
    if (!selector.is_map()) return;
    KustomizePatch& patch = add_patch(noun, origin, selector);
    for (const std::string& path : field_paths.texts())
      patch.accesses.append_range(parse_dotted_path(path));
  }

  std::set<fs::path> transformer_directories_;
  fs::path directory_;
  std::string file_name_;
  Kustomization result_;
};

}  // namespace

fs::path get_canonical_path(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return canonical.has_filename() ? canonical : canonical.parent_path();
}

Result<std::vector<Value>> read_kustomize_file(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error))
    return make_bad_input_error(format_relative_path(file) +
                                " does not exist or is not a regular file");
  return parse_kustomize_text(TRY(read_file(file)), format_relative_path(file));
}

Kustomization read_kustomization(const Value& settings, const fs::path& file,
                                 const fs::path& directory) {
  return KustomizationReader(file, directory).read_settings(settings);
}

}  // namespace crdsmith::conversion
