#include "generators/crd/bound_proposals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "golang/package.hpp"

namespace crdsmith::generators {
namespace {

// The change to the Go source that sets a bound.
struct BoundEdit {
  golang::SourceLocation location;
  std::string_view action;  // The hint's format string; {} is the placeholder for the marker.
  std::string marker_name;
};

bool is_editable(const golang::SourceLocation& location) {
  return location.file != nullptr && location.file->get_package().is_in_main_module();
}

// `keyword` is "maxItems", "maxLength" or "maxProperties".
BoundEdit find_bound_edit(const FieldSource& source, std::string_view keyword) {
  using enum FieldSource::Addressing;
  const auto format_name = [&](bool is_for_items) {
    return fmt::format("kubebuilder:validation:{}M{}", is_for_items ? "items:" : "",
                       keyword.substr(1));
  };
  // A second marker would not override an existing marker. Both constraints would be moved to
  // allOf.
  if (const auto marker = source.find_keyword_marker(keyword)) {
    const std::string_view name = marker->text.substr(1, marker->text.find('=') - 1);
    return {*marker, "lower it to {}", std::string(name)};
  }
  if (source.addressing != None && is_editable(source.declaration))
    return {source.declaration, "add {}", format_name(source.addressing == Items)};
  if (const SchemaNode* named = source.nodes.front()->named;
      named != nullptr && is_editable(named->location))
    return {named->location, "add {}", format_name(false)};
  return {source.declaration, "declare a type for it that has {}", format_name(false)};
}

}  // namespace

bool is_bound_affected_by_marker_error(const validation::FieldErrorList& errors, const Value& crd,
                                       std::span<const VersionSource> sources) {
  for (const validation::FieldError& error : errors) {
    for (const validation::ProposedBound& bound : error.proposed_bounds) {
      FieldSource source = find_field_source(bound.field, crd, sources);
      // An items: marker is declared on the parent list.
      if (source.addressing == FieldSource::Addressing::Items)
        source.nodes.append_range(source.ancestor_nodes);
      if (std::ranges::any_of(source.nodes, &SchemaNode::has_marker_error)) return true;
    }
  }
  return false;
}

void report_proposed_bounds(const validation::FieldErrorList& errors, const Value& crd,
                            std::span<const VersionSource> sources) {
  std::map<std::pair<const char*, std::string>, std::pair<BoundEdit, std::int64_t>> edits;
  for (const validation::FieldError& error : errors) {
    for (const validation::ProposedBound& bound : error.proposed_bounds) {
      const FieldSource source = find_field_source(bound.field, crd, sources);
      if (source.nodes.empty()) continue;
      const BoundEdit edit = find_bound_edit(source, bound.keyword);
      std::int64_t& lowest_value =
          edits.try_emplace({edit.location.text.data(), edit.marker_name}, edit, bound.value)
              .first->second.second;
      lowest_value = std::min(lowest_value, bound.value);
    }
  }
  for (const auto& [key, proposal] : edits) {
    const auto& [edit, value] = proposal;
    std::string hint =
        replace_all(edit.action, "{}", fmt::format("+{}={}", edit.marker_name, value));
    if (!is_editable(edit.location)) hint.insert(0, "copy this type from its module, and ");
    edit.location.file->report_diagnostic(
        edit.location.text,
        "the size of this value puts a CEL validation rule over its cost budget", std::move(hint),
        Diagnostic::Severity::Warning);
  }
}

}  // namespace crdsmith::generators
