#pragma once

#include <string>
#include <vector>

#include "generators/deepcopy/code_writer.hpp"
#include "generators/deepcopy/type_inspector.hpp"
#include "generators/deepcopy/type_namer.hpp"

namespace crdsmith::generators::deepcopy {

// Writes the statements of DeepCopyInto methods. The output is identical to controller-gen's
// whenever controller-gen's output compiles.
class StatementWriter {
 public:
  StatementWriter(TypeInspector& inspector, TypeNamer& namer, CodeWriter& code)
      : inspector_(inspector), namer_(namer), code_(code) {}

  // Writes the statements that copy *in to *out, which have the declared type `type`, formatted as
  // `type_name`. Reports each uncopyable type at the field that contains it.
  void write_method_body(const CopyType& type, const std::string& type_name);

  // Returns whether any statement calls the function `kReflectionFunctionName`.
  bool uses_reflection() const { return uses_reflection_; }

 private:
  // These functions copy *in to *out. A reference must not be nil.
  void write_pointee_copy(const CopyType& type);
  void write_underlying_copy(const CopyType& type, const std::string& type_name);
  void write_map_copy(const CopyType& map, const std::string& type_name);
  void write_slice_copy(const CopyType& slice, const std::string& type_name);
  void write_pointer_copy(const CopyType& pointer);
  void write_struct_copy(const CopyType& type);
  bool write_converted_copy(const CopyType& type);

  // Copies val to (*out)[key].
  void write_map_value_copy(const CopyType& type);
  // Copies in.`name` to out.`name`, which is a shallow copy already.
  void write_field_copy(const CopyType& type, std::string_view name);
  // These functions copy the addressable expression `in` to `out`.
  void write_value_copy(const CopyType& type, const std::string& in, const std::string& out);
  void write_interface_copy(const CopyType& type, const std::string& in, const std::string& out);
  void write_reflective_copy(const CopyType& type, std::string_view in, std::string_view out);

  bool is_accessible(const CopyType& parent, std::string_view field_name) const;
  void check_type_literals(const CopyType& type);
  void report_uncopyable_type(const CopyType& type) const;
  void report_copy_error(std::string_view reason, std::string_view alternative) const;

  TypeInspector& inspector_;
  TypeNamer& namer_;
  CodeWriter& code_;
  const golang::TypeDecl* decl_ = nullptr;  // The type whose method is being written.
  golang::SourceLocation location_;
  std::vector<const golang::TypeExpr*> enclosing_types_;
  bool uses_reflection_ = false;
};

}  // namespace crdsmith::generators::deepcopy
