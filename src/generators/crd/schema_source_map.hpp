#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "generators/crd/schema_node.hpp"

namespace crdsmith::generators {

// The Go type of an element of spec.versions. Both members are empty if the version has no Go type.
struct VersionSource {
  const SchemaNode* node = nullptr;
  golang::SourceLocation location;
};

// The Go source of a field of a CRD.
struct FieldSource {
  // How a marker addresses the subschema.
  enum class Addressing : std::uint8_t {
    Direct,  // The schema of a field or a kind.
    Items,   // The item schema of the list that a field or type declares.
    None,    // The value schema of a map, or the item schema of a nested list.
  };

  // Returns the applied marker that sets the keyword `name` in the subschema.
  std::optional<golang::SourceLocation> find_keyword_marker(std::string_view name) const;

  // The innermost subschema that contains the field, and the nodes that were merged to produce it.
  // `schema` is null and `nodes` is empty if the field is outside all schemas.
  const Value* schema = nullptr;
  std::vector<const SchemaNode*> nodes;
  std::vector<const SchemaNode*> ancestor_nodes;
  Addressing addressing = Addressing::Direct;
  std::string_view keyword;  // The keyword of `schema` that contains the field, or empty.
  std::optional<golang::SourceLocation> marker;  // The marker that sets the field.
  golang::SourceLocation declaration;            // The Go field or type, or else the kind.
};

// `field` is a path in the API server's syntax. `sources` has one element for each version of
// `crd`.
FieldSource find_field_source(std::string_view field, const Value& crd,
                              std::span<const VersionSource> sources);

}  // namespace crdsmith::generators
