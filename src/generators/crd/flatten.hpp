#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "generators/crd/schema_node.hpp"

namespace crdsmith::generators {

struct FlattenResult {
  Value schema;
  std::vector<std::pair<golang::SourceLocation, std::string>> errors;
};

// Returns the openAPIV3Schema of a kind: `root` with all named and embedded types merged in. It
// does not modify the nodes, so concurrent calls are safe.
FlattenResult flatten_schema(const SchemaNode& root,
                             std::optional<std::size_t> max_description_bytes);

}  // namespace crdsmith::generators
