#include "generators/crd/source_diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/option_name.hpp"
#include "generators/crd/bound_proposals.hpp"
#include "validation/crd/crd_check.hpp"
#include "validation/crd/satisfiability.hpp"

namespace crdsmith::generators {
namespace {

using FieldErrorCode = validation::FieldError::Code;

// Returns a hint for fixing `error` in the Go source, or an empty string.
std::string get_fix_hint(const validation::FieldError& error, const FieldSource& source) {
  if (error.field == "metadata.name")
    return "the name comes from +groupName and +kubebuilder:resource:path";
  if (source.keyword == "uniqueItems") {
    const std::string& item_type = (*source.schema)["items"]["type"].text();
    if (source.addressing != FieldSource::Addressing::Direct || item_type == "array")
      return "remove the marker";
    return item_type == "object" ? "replace it with +listType=map and +listMapKey=FIELD"
                                 : "replace it with +listType=set";
  }
  switch (error.code) {
    case FieldErrorCode::StorageVersionCount:
      return "put +kubebuilder:storageversion on the type of exactly one version";
    case FieldErrorCode::DuplicateVersionName:
      return "leave one package out, or give it +versionName or +kubebuilder:skip";
    case FieldErrorCode::OptionalListMapKey:
      return "give the key +required or a default";
    case FieldErrorCode::MissingType:
      return "add +kubebuilder:validation:Type or +kubebuilder:pruning:PreserveUnknownFields";
    case FieldErrorCode::CrdTooLarge:
      return fmt::format("{} or {} shortens its descriptions", format_option("max_crd_bytes"),
                         format_option("max_desc_len"));
    default:
      return error.hint;
  }
}

bool is_cost_error(const validation::FieldError& error) {
  return error.code == FieldErrorCode::ExpressionCostExceeded ||
         error.code == FieldErrorCode::SchemaCostExceeded;
}

// Returns whether `predicate` is true for one of `nodes` or their descendants.
bool contains_matching_node(std::vector<const SchemaNode*> nodes,
                            bool (*predicate)(const SchemaNode*)) {
  std::set<const SchemaNode*> visited_nodes;
  while (!nodes.empty()) {
    const SchemaNode* node = nodes.back();
    nodes.pop_back();
    if (node == nullptr || !visited_nodes.insert(node).second) continue;
    if (predicate(node)) return true;
    nodes.insert(nodes.end(), {node->named, node->items.get(), node->values.get()});
    for (const SchemaNode& embedded : node->embedded) nodes.push_back(&embedded);
    for (const auto& [name, property] : node->properties) nodes.push_back(&property);
  }
  return false;
}

// Returns whether `error` may be a consequence of a Go type or a marker that has an error already.
bool is_follow_on_error(const validation::FieldError& error, const FieldSource& source) {
  const auto has_type_error = [](const SchemaNode* node) {
    return node->has_error || (!node->cycle.empty() && node->get_type().empty() &&
                               node->keywords["x-kubernetes-preserve-unknown-fields"].is_null());
  };
  const auto has_marker_error = [](const SchemaNode* node) { return node->has_marker_error; };
  // An error outside the schemas may refer to a schema field, as an error for a selectable field
  // does.
  const bool is_outside_schema = source.nodes.empty();
  if (contains_matching_node(is_outside_schema ? source.ancestor_nodes : source.nodes,
                             has_type_error))
    return true;
  // An error in a marker's own value does not depend on other markers.
  if (is_cost_error(error) || (source.marker && error.code != FieldErrorCode::OptionalListMapKey &&
                               error.code != FieldErrorCode::MissingType))
    return false;
  return std::ranges::any_of(source.ancestor_nodes, has_marker_error) ||
         contains_matching_node(source.nodes, has_marker_error);
}

}  // namespace

validation::FieldErrorList find_crd_errors(const Value& crd,
                                           k8s::KubernetesVersionRange kubernetes_versions,
                                           const validation::VersionCheck& check) {
  return validation::collect_labeled_errors(
      kubernetes_versions, [&](k8s::KubernetesVersion version) {
        validation::FieldErrorList errors = check(version);
        for (validation::FieldError& error : errors) {
          // The user explicitly selected this older Kubernetes release, so a CEL validation rule
          // that the release rejects is an error.
          if (error.code == FieldErrorCode::NeedsNewerServer && version < k8s::kNewestVersion)
            error.is_warning = false;
        }
        errors.append_range(validation::find_unsatisfiable_schemas(crd, version));
        return errors;
      });
}

void report_at_source(validation::FieldErrorList errors, const Value& crd,
                      std::span<const VersionSource> sources,
                      const markers::MarkerCollector& collector) {
  if (is_bound_affected_by_marker_error(errors, crd, sources)) std::erase_if(errors, is_cost_error);
  // An error in a type recurs at every use of the type, and is reported only once.
  std::set<std::pair<const char*, std::string_view>> reported;
  std::set<const char*> rules_over_budget;
  for (const validation::FieldError& error : errors) {
    const FieldSource source = find_field_source(error.field, crd, sources);
    const golang::SourceLocation location = source.marker.value_or(source.declaration);
    if (!reported.emplace(location.text.data(), error.message).second ||
        is_follow_on_error(error, source))
      continue;
    if (error.code == FieldErrorCode::ExpressionCostExceeded)
      rules_over_budget.insert(location.text.data());
    if (error.code == FieldErrorCode::SchemaCostExceeded &&
        rules_over_budget.contains(location.text.data()))
      continue;
    if (error.code != FieldErrorCode::UnsatisfiableSchema) {
      location.file->report_diagnostic(
          location.text, validation::format_crd_error(crd, error), get_fix_hint(error, source),
          error.is_warning ? Diagnostic::Severity::Warning : Diagnostic::Severity::Error);
    } else if (!source.nodes.empty()) {
      collector.report_misuse(location, error.message, error.hint);
    }
  }
  report_proposed_bounds(errors, crd, sources);
}

}  // namespace crdsmith::generators
