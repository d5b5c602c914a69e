#pragma once

#include <string>
#include <vector>

#include "generators/crd/schema_builder.hpp"
#include "generators/generator.hpp"

namespace crdsmith::generators {

struct KindVersion {
  std::string name;
  const golang::TypeDecl* decl;
};

struct ApiKind {
  std::string group;
  std::string name;
};

// Finds the kinds that the root packages define, and builds their schemas. Reports errors in the Go
// source to the diagnostics of the context.
class KindIndex {
 public:
  KindIndex(GenerationContext& context, const SchemaOptions& options)
      : context_(context),
        types_(context.get_type_system()),
        markers_(context.get_marker_collector()),
        builder_(context.get_loader(), types_, markers_, options) {}

  // Registers the markers and the package keywords that a KindIndex needs.
  static void register_markers(markers::Registry& registry);

  // Loads the root packages, checks their markers and returns their kinds.
  Result<std::vector<ApiKind>> find_kinds();

  // Returns the versions of `kind`, sorted by name. As in controller-gen, it also searches the
  // packages that previously built schemas refer to.
  std::vector<KindVersion> get_versions(const ApiKind& kind);
  markers::MarkerList get_markers(const KindVersion& version) {
    return builder_.get_markers(*version.decl);
  }
  const SchemaNode& get_schema_node(const KindVersion& version) {
    return builder_.get_schema_node(golang::ResolvedType::from_declaration(*version.decl));
  }

 private:
  // Returns the +groupName marker, or null if `package` is not an API version.
  const markers::Marker* find_group_marker(golang::Package& package);

  GenerationContext& context_;
  golang::TypeSystem& types_;
  markers::MarkerCollector& markers_;
  SchemaBuilder builder_;
  std::vector<golang::Package*> roots_;
};

}  // namespace crdsmith::generators
