#pragma once

#include "generators/crd/schema_node.hpp"
#include "generators/crd/schema_options.hpp"
#include "golang/types/constant_evaluator.hpp"
#include "markers/collector.hpp"

namespace crdsmith::generators {

// Applies the markers whose values are Go constants: +enum, +k8s:enum and +default=ref(NAME). They
// are applied only in the main modules. With `SchemaOptions::matches_controller_gen`, this class
// does not modify the schema, and warns where controller-gen ignores a constant.
class ConstantMarkers {
 public:
  ConstantMarkers(golang::PackageLoader& loader, golang::TypeSystem& types,
                  const SchemaOptions& options)
      : types_(types), evaluator_(loader, types), options_(options) {}

  // Sets the enum of `node`. If a +k8s:enum marker is applied, removes that marker from `markers`.
  void apply_enum(const golang::TypeDecl& decl, markers::MarkerList& markers, SchemaNode& node);

  // Replaces the argument of each +default=ref(NAME) in `markers` with the value of the constant.
  // `markers` belong to a field of type `field_type`.
  void resolve_defaults(const golang::Type& field_type, markers::MarkerList& markers);

 private:
  Result<Value> evaluate_default(std::string_view reference, const golang::Type& field_type);

  golang::TypeSystem& types_;
  golang::ConstantEvaluator evaluator_;
  const SchemaOptions& options_;
};

}  // namespace crdsmith::generators
