#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "generators/crd/constant_markers.hpp"
#include "generators/crd/schema_options.hpp"
#include "golang/types/type_system.hpp"
#include "markers/collector.hpp"

namespace crdsmith::generators {

// Builds schema nodes from Go types and their markers, and caches the node of each named type. It
// continues after an error, so that one run reports all errors.
class SchemaBuilder {
 public:
  SchemaBuilder(golang::PackageLoader& loader, golang::TypeSystem& types,
                markers::MarkerCollector& markers, const SchemaOptions& options)
      : types_(types), markers_(markers), options_(options), constants_(loader, types, options) {}

  const SchemaNode& get_schema_node(const golang::ResolvedType& named);
  markers::MarkerList get_markers(const golang::TypeDecl& decl);

  // Returns the packages of the types whose nodes were built so far.
  const std::set<golang::Package*>& get_used_packages() const { return used_packages_; }

 private:
  // The cache key of a type: its declaration, and the expressions of its type arguments.
  using InstanceKey = std::vector<const void*>;

  SchemaNode build_declaration(const golang::ResolvedType& named);
  Result<SchemaNode> try_build_node(const golang::Type& type);
  SchemaNode build_node(const golang::Type& type);
  Result<SchemaNode> build_predeclared_type(std::string_view name) const;
  Result<SchemaNode> build_reference(golang::ResolvedType named, bool is_qualified);
  Result<SchemaNode> build_list(const golang::Type& list);
  Result<SchemaNode> build_map(const golang::Type& map);
  SchemaNode build_struct(const golang::Type& type);
  void add_field(SchemaNode& parent, const golang::Type& struct_type, const golang::Field& field,
                 std::vector<std::string>& immutable_fields);

  golang::TypeSystem& types_;
  markers::MarkerCollector& markers_;
  const SchemaOptions& options_;
  ConstantMarkers constants_;
  std::map<InstanceKey, SchemaNode> nodes_;
  std::vector<std::pair<InstanceKey, std::string>> in_progress_;
  std::set<golang::Package*> used_packages_;
  std::size_t depth_ = 0;
  std::size_t type_argument_count_ = 0;
};

}  // namespace crdsmith::generators
