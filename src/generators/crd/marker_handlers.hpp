#pragma once

#include <functional>
#include <string>
#include <vector>

#include "generators/crd/schema_node.hpp"
#include "markers/collector.hpp"

namespace crdsmith::generators {

struct SchemaTarget {
  SchemaNode& node;
  const golang::TypeDecl* decl;  // Null for a field.
};

struct CrdTarget {
  Value& crd;
  Value& version;  // The element of spec.versions. Set it to null to omit the version.
};

// A marker of the CRD generator: the members of its `markers::MarkerDefinition`, and its effect.
struct MarkerHandler {
  std::string name;
  unsigned targets = 0;
  std::vector<markers::Parameter> parameters;
  std::string help;
  // A marker with neither callback is looked up by name in the code that implements its effect.
  std::function<Result<>(const SchemaTarget&, const Value&)> apply_to_schema;
  std::function<Result<>(const CrdTarget&, const Value&)> apply_to_crd;
  int order = 0;
};

// Returns a handler for every marker of controller-gen's CRD generator, sorted by name.
const std::vector<MarkerHandler>& get_marker_handlers();

// Returns null if `marker` belongs to another generator.
const MarkerHandler* find_marker_handler(const markers::Marker& marker);
const MarkerHandler* find_marker_handler(std::string_view name);

// These functions return the two parts of `get_marker_handlers()`.
std::vector<MarkerHandler> make_schema_handlers();
std::vector<MarkerHandler> make_crd_handlers();

void add_cel_rule(SchemaNode& node, std::string rule, std::string message);

}  // namespace crdsmith::generators
