#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "generators/applyconfiguration/model.hpp"
#include "generators/generator.hpp"
#include "golang/types/constant_evaluator.hpp"

namespace crdsmith::generators {

// Maps PACKAGE.TYPE to the import path of its apply configuration.
using ExternalApplyPackages = std::map<std::string, std::string>;

// Resolves the fields of the structs of one API package. Reports errors at their source.
class FieldReader {
 public:
  // The arguments must outlive the reader. `package` and `external_packages` must also outlive the
  // reader's results.
  FieldReader(GenerationContext& context, SourceComments& comments, const ApplyPackage& package,
              const ExternalApplyPackages& external_packages, bool matches_controller_gen)
      : types_(context.get_type_system()),
        constants_(context.get_loader(), types_),
        comments_(comments),
        package_(package),
        external_packages_(external_packages),
        matches_controller_gen_(matches_controller_gen) {}

  // Returns the underlying struct of `decl`, or `std::nullopt` if `decl` cannot have an apply
  // configuration because it is an alias, is generic, or is not a struct with a JSON field.
  std::optional<golang::Type> find_json_struct(const golang::TypeDecl& decl);

  std::vector<ApplyField> read_fields(const golang::Type& struct_type);

 private:
  std::vector<ApplyField> read_fields(const golang::Type& struct_type, std::size_t embedding_depth);
  std::vector<ApplyField> read_promoted_fields(const golang::Type& embedded_type,
                                               std::size_t embedding_depth);
  Result<FieldType> read_type(const golang::Type& type);
  Result<FieldType> read_named_type(const golang::ResolvedType& named);
  Result<FieldType> read_type_literal(const golang::Type& type);

  golang::TypeSystem& types_;
  golang::ConstantEvaluator constants_;
  SourceComments& comments_;
  const ApplyPackage& package_;
  const ExternalApplyPackages& external_packages_;
  const bool matches_controller_gen_;
  // The structs that the current `read_fields` call has visited through embedded fields.
  std::set<const golang::TypeDecl*> embedded_types_;
  std::size_t type_node_count_ = 0;  // The number of `read_type` calls for the current field.
};

}  // namespace crdsmith::generators
