#pragma once

#include <map>
#include <string>

#include "generators/deepcopy/statement_writer.hpp"

namespace crdsmith::generators::deepcopy {

// Writes the generated file of one package.
class FileWriter {
 public:
  FileWriter(GenerationContext& context, TypeInspector& inspector, golang::Package& package)
      : types_(context.get_type_system()),
        inspector_(inspector),
        package_(package),
        namer_(context, package) {}

  // Writes the methods that `decl` does not declare itself. The order of the calls determines the
  // import aliases.
  void add_methods(const golang::TypeDecl& decl);

  // Returns the file content starting at the package clause, or an empty string if the file has no
  // methods.
  std::string format_file();

 private:
  void write_copy_into_method(const CopyType& type, const std::string& type_name);
  void write_copy_method(const CopyType& type, const std::string& type_name);
  void write_copy_object_method(const CopyType& type, const std::string& type_name);
  void check_method_name(const CopyType& type, std::string_view method, std::string_view signature);

  golang::TypeSystem& types_;
  TypeInspector& inspector_;
  golang::Package& package_;
  TypeNamer namer_;
  CodeWriter code_;
  StatementWriter statements_{inspector_, namer_, code_};
  std::map<std::string_view, std::string> methods_by_type_;
};

}  // namespace crdsmith::generators::deepcopy
