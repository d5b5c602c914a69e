#include "generators/crd_size_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/option_name.hpp"
#include "golang/package.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::generators {
namespace {

using SchemaNodeList = std::vector<const SchemaNode*>;

// Returns the size of `value` as Go's encoding/json writes it, with HTML characters escaped.
std::size_t compute_go_json_size(const Value& value) {
  constexpr std::size_t kEscapeBytes = 6;  // The length of an escape such as \u003c.
  const std::string json = to_json(value);
  std::size_t size = json.size();
  for (const std::string_view character : {"<", ">", "&", "\u2028", "\u2029"}) {
    for (std::size_t offset = json.find(character); offset != std::string::npos;
         offset = json.find(character, offset + 1))
      size += kEscapeBytes - character.size();
  }
  return size;
}

// Returns the first sentence or paragraph of `text`.
std::string_view get_first_sentence(std::string_view text) {
  text = text.substr(0, text.find("\n\n"));
  for (std::size_t i = 0; i + 2 < text.size(); ++i) {
    if (text[i] != '.' || (text[i + 1] != ' ' && text[i + 1] != '\n')) continue;
    const std::string_view sentence = text.substr(0, i + 1);
    if (!sentence.ends_with("e.g.") && !sentence.ends_with("i.e.")) return sentence;
  }
  return text;
}

// A schema that has a description.
struct DescribedSchema {
  Value* schema;
  std::size_t depth;
  bool is_imported;
  bool is_shortened = false;
};

// Lists the schemas of one version that have a description, and finds the origin of each.
class DescriptionCollector {
 public:
  DescriptionCollector(const VersionSource& source, std::vector<DescribedSchema>& schemas)
      : kind_package_(&source.location.file->get_package()), schemas_(schemas) {}

  // `nodes` are the nodes that were merged to produce `schema`.
  void collect_descriptions(Value& schema, const SchemaNodeList& nodes, std::size_t depth) {
    const auto collect_child = [&](Value* child, const auto& get_child_node) {
      if (child == nullptr || !child->is_map()) return;
      SchemaNodeList child_nodes;
      for (const SchemaNode* node : nodes) {
        if (const SchemaNode* child_node = get_child_node(*node))
          append_merged_nodes(*child_node, child_nodes);
      }
      collect_descriptions(*child, child_nodes, depth + 1);
    };
    collect_child(schema.find("items"), [](const SchemaNode& node) { return node.items.get(); });
    collect_child(schema.find("additionalProperties"),
                  [](const SchemaNode& node) { return node.values.get(); });
    for (const Member& property : schema["properties"].members()) {
      collect_child(schema.ensure("properties").find(property.key), [&](const SchemaNode& node) {
        const auto found = node.properties.find(property.key);
        return found != node.properties.end() ? &found->second : nullptr;
      });
    }
    if (schema["description"].is_string())
      schemas_.emplace_back(&schema, depth, is_description_imported(nodes));
  }

 private:
  bool is_description_imported(const SchemaNodeList& nodes) {
    const auto source = std::ranges::find_if(
        nodes, [](const SchemaNode* node) { return !node->keywords["description"].is_null(); });
    if (source == nodes.end() || (*source)->location.file == nullptr) return false;
    const golang::Package* package = &(*source)->location.file->get_package();
    const auto [cached, is_inserted] = is_imported_.try_emplace(package);
    if (is_inserted) cached->second = package != kind_package_ && !package->is_in_main_module();
    return cached->second;
  }

  const golang::Package* kind_package_;
  std::vector<DescribedSchema>& schemas_;
  std::map<const golang::Package*, bool> is_imported_;
};

std::vector<DescribedSchema> list_described_schemas(Value& crd,
                                                    std::span<const VersionSource> sources) {
  std::vector<DescribedSchema> schemas;
  for (auto [version, source] :
       std::views::zip(crd.ensure("spec").ensure("versions").items(), sources)) {
    SchemaNodeList nodes;
    append_merged_nodes(*source.node, nodes);
    DescriptionCollector(source, schemas)
        .collect_descriptions(version.ensure("schema").ensure("openAPIV3Schema"), nodes, 0);
  }
  // Children must precede their parent, because erasing a member moves the other members.
  std::ranges::stable_sort(schemas, std::greater(), &DescribedSchema::depth);
  return schemas;
}

// These functions return the size reduction in bytes.
std::size_t shorten_description(Value& schema) {
  Value& description = schema.ensure("description");
  const std::size_t old_size = compute_go_json_size(description);
  description = std::string(get_first_sentence(description.text()));
  return old_size - compute_go_json_size(description);
}

std::size_t remove_description(Value& schema) {
  const std::size_t member_size =
      std::string_view(R"("description":)").size() + compute_go_json_size(schema["description"]);
  schema.erase("description");
  const std::size_t comma_count = schema.members().empty() ? 0 : 1;
  return member_size + comma_count;
}

// Shortens or removes the descriptions of the `schemas` that match `is_imported`, until `size` is
// at most `max_bytes`.
TruncationSummary::Counts reduce_descriptions(std::vector<DescribedSchema> schemas,
                                              bool is_imported, std::size_t max_bytes,
                                              std::size_t& size) {
  std::erase_if(schemas,
                [&](const DescribedSchema& entry) { return entry.is_imported != is_imported; });
  TruncationSummary::Counts counts;
  for (DescribedSchema& entry : schemas) {
    if (size <= max_bytes) break;
    const std::size_t saved_bytes = shorten_description(*entry.schema);
    size -= saved_bytes;
    entry.is_shortened = saved_bytes > 0;
    if (entry.is_shortened) ++counts.shortened;
  }
  for (const DescribedSchema& entry : schemas) {
    if (size <= max_bytes) break;
    size -= remove_description(*entry.schema);
    ++counts.removed;
    if (entry.is_shortened) --counts.shortened;
  }
  return counts;
}

}  // namespace

std::size_t compute_applied_size(const Value& crd) {
  constexpr std::string_view kAnnotationKey = "kubectl.kubernetes.io/last-applied-configuration";
  // The annotation's JSON copy of `crd` ends with a line feed, and always has the member
  // metadata.annotations.
  std::size_t size = kAnnotationKey.size() + compute_go_json_size(crd) + 1;
  const Value& annotations = crd["metadata"]["annotations"];
  if (annotations.is_null()) size += std::string_view(R"("annotations":{},)").size();
  for (const auto& [key, value] : annotations.members()) size += key.size() + value.text().size();
  return size;
}

Result<TruncationSummary> limit_crd_size(Value& crd, std::span<const VersionSource> sources,
                                         std::size_t max_bytes) {
  const std::size_t original_bytes = compute_applied_size(crd);
  TruncationSummary summary{k8s::get_name(crd), original_bytes, original_bytes};
  if (original_bytes <= max_bytes) return summary;
  // Removing a description invalidates the pointers to its siblings, so each pass needs a new list.
  summary.imported = reduce_descriptions(list_described_schemas(crd, sources), true, max_bytes,
                                         summary.final_bytes);
  summary.local = reduce_descriptions(list_described_schemas(crd, sources), false, max_bytes,
                                      summary.final_bytes);
  if (summary.final_bytes <= max_bytes) return summary;
  return make_bad_input_error(
      fmt::format("{} takes {} bytes without descriptions, and {} is {}", summary.crd_name,
                  summary.final_bytes, format_option("max_crd_bytes"), max_bytes),
      "raise the limit and use server-side apply, or mark a large field "
      "+kubebuilder:validation:Schemaless");
}

}  // namespace crdsmith::generators
