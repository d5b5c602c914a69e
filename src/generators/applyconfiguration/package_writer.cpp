#include "generators/applyconfiguration/package_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "generators/applyconfiguration/method_writer.hpp"
#include "generators/applyconfiguration/type_names.hpp"
#include "generators/applyconfiguration/type_writer.hpp"

namespace crdsmith::generators {
namespace {

constexpr std::string_view kUtilsTemplate = R"(
// ForKind returns an apply configuration type for the given GroupVersionKind, or nil if no
// apply configuration type exists for the given GroupVersionKind.
func ForKind(kind {kind_type}) interface{{}} {{
	switch kind {{
{cases}	}}
	return nil
}}

func NewTypeConverter(scheme *{scheme_type}) {converter_type} {{
	return {new_converter}(scheme, {parser}())
}}
)";

constexpr std::string_view kSchemaTemplate = R"(
import (
	fmt "fmt"
	sync "sync"

	typed "{}"
)

func Parser() *typed.Parser {{
	parserOnce.Do(func() {{
		var err error
		parser, err = typed.NewParser(schemaYAML)
		if err != nil {{
			panic(fmt.Sprintf("Failed to parse schema: %v", err))
		}}
	}})
	return parser
}}

var parserOnce sync.Once
var parser *typed.Parser
var schemaYAML = typed.YAMLObject(`{}`)
)";

GeneratedFile make_apply_file(const std::filesystem::path& path, std::string_view header,
                              std::string_view package_name, std::string_view imports,
                              std::string_view declarations) {
  return {
      .name = path.string(),
      .content = fmt::format("{}\npackage {}\n{}{}", header, package_name, imports, declarations)};
}

std::string format_kind_cases(std::vector<const ApplyPackage*> packages, AliasedImports& imports) {
  const auto get_group_name = [](const ApplyPackage* package) {
    return package->group.empty() ? "core" : package->group;
  };
  std::ranges::stable_sort(packages, {}, [&](const ApplyPackage* package) {
    return std::pair(to_lowercase(get_group_name(package)), to_lowercase(package->version));
  });
  std::string cases;
  for (const ApplyPackage* package : packages) {
    if (package->types.empty()) continue;
    // gofmt indents each later comment as a part of the previous case.
    cases += fmt::format("{}// Group={}, Version={}\n", cases.empty() ? "\t" : "\t\t",
                         get_group_name(package), package->version);
    const std::string group_version =
        imports.qualify_name(package->source->get_import_path(), kGroupVersionVariable);
    for (const ApplyType& type : package->types) {
      cases += fmt::format(
          "\tcase {}.WithKind(\"{}\"):\n\t\treturn &{}{{}}\n", group_version,
          to_exported_name(type.decl->name),
          imports.qualify_name(package->import_path, format_apply_type_name(type.decl->name)));
    }
    cases += '\n';
  }
  return cases;
}

}  // namespace

std::vector<GeneratedFile> write_apply_type_files(const ApplyPackage& package,
                                                  std::string_view header,
                                                  bool matches_controller_gen) {
  // Types whose names differ only in case share a file.
  std::map<std::string, std::vector<const ApplyType*>> types_by_file;
  for (const ApplyType& type : package.types)
    types_by_file[to_lowercase(type.decl->name) + ".go"].push_back(&type);

  const std::filesystem::path directory = package.base_directory / package.subdirectory;
  std::vector<GeneratedFile> files;
  files.reserve(types_by_file.size());
  for (const auto& [name, types] : types_by_file) {
    AliasedImports imports(package.import_path);
    std::string declarations;
    for (const ApplyType* type : types) {
      write_apply_type(*type, package, imports, declarations);
      write_apply_methods(*type, matches_controller_gen, imports, declarations);
    }
    files.push_back(make_apply_file(directory / name, header, package.name,
                                    imports.format_declaration(), declarations));
  }
  return files;
}

GeneratedFile write_apply_utils_file(std::span<const ApplyPackage* const> packages,
                                     std::string_view header) {
  const std::string& import_path = packages.front()->base_import_path;
  AliasedImports imports(import_path);
  // Import aliases depend on the order of these calls, and the evaluation order of function
  // arguments is unspecified.
  const std::string kind_type =
      imports.qualify_name(fmt::format("{}/schema", kRuntimePackage), "GroupVersionKind");
  const std::string cases = format_kind_cases({std::from_range, packages}, imports);
  const std::string scheme_type = imports.qualify_name(kRuntimePackage, "Scheme");
  const std::string converter_type = imports.qualify_name(kManagedFieldsPackage, "TypeConverter");
  const std::string parser = imports.qualify_name(import_path + "/internal", "Parser");
  const std::string declarations =
      fmt::format(kUtilsTemplate, fmt::arg("kind_type", kind_type), fmt::arg("cases", cases),
                  fmt::arg("scheme_type", scheme_type), fmt::arg("converter_type", converter_type),
                  fmt::arg("new_converter",
                           imports.qualify_name(kManagedFieldsPackage, "NewSchemeTypeConverter")),
                  fmt::arg("parser", parser));
  return make_apply_file(packages.front()->base_directory / "utils.go", header,
                         get_last_path_element(import_path), imports.format_declaration(),
                         declarations);
}

GeneratedFile write_apply_schema_file(const ApplyPackage& package, std::string_view schema,
                                      std::string_view header) {
  // A Go raw string literal cannot contain backticks, which may occur in a default value.
  return make_apply_file(package.base_directory / "internal/internal.go", header, "internal", "",
                         fmt::format(kSchemaTemplate, package.get_parser_import_path(),
                                     replace_all(schema, "`", "` + \"`\" + `")));
}

}  // namespace crdsmith::generators
