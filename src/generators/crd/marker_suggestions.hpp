#pragma once

#include <optional>
#include <string>

#include "generators/crd/schema_node.hpp"
#include "golang/types/type_system.hpp"
#include "markers/collector.hpp"

// Verifies a marker against a schema before a diagnostic suggests it.
namespace crdsmith::generators {

// Returns the check for the markers of the declarations in `file`. `decl` is the annotated type
// declaration, or null for fields. The arguments must outlive the result.
markers::TypedSuggestionCheck make_suggestion_check(golang::TypeSystem& types,
                                                    golang::SourceFile& file,
                                                    const golang::TypeDecl* decl = nullptr);

// Returns the text of a marker that is valid for `node` and has the intended effect of the invalid
// `marker`, whose text is `text`: its items: variant, or listType=set for UniqueItems=true.
std::optional<std::string> find_replacement_marker(const SchemaNode& node,
                                                   const markers::Marker& marker,
                                                   std::string_view text);

}  // namespace crdsmith::generators
