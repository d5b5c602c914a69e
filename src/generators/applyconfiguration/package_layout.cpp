#include "generators/applyconfiguration/package_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/file.hpp"
#include "generators/applyconfiguration/aliased_imports.hpp"
#include "golang/syntax/scanner.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

bool is_go_package_name(std::string_view name) {
  return !name.empty() && !formats::is_digit(name.front()) &&
         golang::get_leading_identifier(name) == name && !golang::is_keyword(name);
}

std::string join_clean_path(std::string_view base, std::string_view relative) {
  std::string path = std::filesystem::path(fmt::format("{}/{}", base, relative)).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

// Returns the major version of structured-merge-diff that the project's apimachinery imports.
// Extract functions pass its types to apimachinery, so no other version compiles.
std::optional<int> find_parser_version(golang::PackageLoader& loader,
                                       const golang::Package& source) {
  const Result<golang::Package*> runtime =
      loader.load_import({.path = std::string(kRuntimePackage)}, source);
  if (!runtime) return std::nullopt;
  for (golang::SourceFile& file : (*runtime)->get_files()) {
    if (!file.contains_text(kParserModulePrefix)) continue;
    for (const golang::Import& import : file.get_imports()) {
      std::string_view path = import.path;
      if (formats::consume_prefix(path, kParserModulePrefix))
        return parse_number<int>(formats::split_text_at_first_separator(path, '/').first);
    }
  }
  return std::nullopt;
}

// applyconfiguration-gen reads its own package tag only from doc.go.
bool has_generation_disabled_tag(golang::Package& source) {
  return std::ranges::any_of(source.get_files(), [](golang::SourceFile& file) {
    return file.get_path().filename() == "doc.go" &&
           std::ranges::any_of(formats::split_text_with_empty_parts(file.get_text(), '\n'),
                               [](std::string_view line) {
                                 line = strip_whitespace(line);
                                 return line.starts_with("//") &&
                                        markers::get_marker_text(line) ==
                                            "k8s:applyconfiguration-gen=false";
                               });
  });
}

// Returns false after reporting an error.
bool set_base_directory(ApplyPackage& package, const markers::Marker* output) {
  const golang::Package& source = *package.source;
  const std::string relative = output != nullptr ? output->arguments.text() : "applyconfiguration";
  package.base_directory = join_clean_path(source.get_directory().string(), relative);
  package.base_import_path = join_clean_path(source.get_import_path(), relative);
  const golang::SourceLocation& location = output != nullptr ? output->location : package.marker;
  constexpr const char* kExample = "use a relative path such as ../applyconfiguration";
  if (!source.is_in_main_module()) {
    package.marker.report_error(
        fmt::format("{} is a dependency, so its directory is not writable",
                    source.get_import_path()),
        "generate its apply configurations in its own module, and omit it from the packages here");
  } else if (!is_import_path(relative) ||
             !is_go_package_name(get_last_path_element(package.base_import_path))) {
    location.report_error(
        fmt::format("the output package \"{}\" does not end with a Go package name", relative),
        kExample);
  } else if (package.base_directory == source.get_directory()) {
    location.report_error("the output package cannot be the API package itself", kExample);
  } else {
    return true;
  }
  return false;
}

void set_version(ApplyPackage& package, const markers::MarkerList& markers,
                 bool matches_controller_gen) {
  const markers::Marker* marker = markers::find_marker(markers, "versionName");
  package.version = marker != nullptr ? marker->arguments.text() : package.source->get_name();
  const std::string_view directory = get_last_path_element(package.source->get_import_path());
  package.name = to_lowercase(directory);
  if (!is_go_package_name(package.name)) {
    package.name = package.source->get_name();
  } else if (matches_controller_gen && package.version != directory) {
    package.marker.file->report_diagnostic(
        package.marker.text,
        fmt::format("controller-gen's apply configurations have the directory name {} for the API "
                    "version {}",
                    directory, package.version),
        fmt::format("rename the directory to {}, or run crdsmith gen", package.version),
        Diagnostic::Severity::Warning);
    package.version = directory;
  }
}

}  // namespace

std::optional<ApplyPackage> find_apply_layout(GenerationContext& context, golang::Package& source,
                                              bool matches_controller_gen) {
  markers::MarkerCollector& collector = context.get_marker_collector();
  for (golang::SourceFile& file : source.get_files()) {
    if (file.contains_text(kApplyMarkerPrefix))
      collector.check_package_markers(file, kApplyMarkerPrefix);
  }
  const markers::MarkerList& markers = collector.get_package_markers(source);
  const markers::Marker* generate = markers::find_marker(markers, kApplyGenerateMarker);
  if (generate == nullptr || !generate->arguments.is_true()) return std::nullopt;
  const markers::Marker* group = markers::find_marker(markers, "groupName");
  if (group == nullptr) {
    generate->location.report_error("apply configurations need the API group of the package",
                                    "put // +groupName=GROUP above the package clause");
    return std::nullopt;
  }

  ApplyPackage package{.source = &source,
                       .marker = generate->location,
                       .group = group->arguments.text(),
                       .has_types = !has_generation_disabled_tag(source)};
  if (!set_base_directory(package, markers::find_marker(markers, kApplyOutputMarker)))
    return std::nullopt;
  set_version(package, markers, matches_controller_gen);
  // The last two elements of the import path are conventionally the group and the version.
  const std::vector<std::string> elements = split_nonempty_parts(source.get_import_path(), '/');
  package.subdirectory = to_lowercase(
      join_strings(std::span(elements).last(std::min<std::size_t>(2, elements.size())), "/"));
  package.import_path = package.base_import_path + "/" + package.subdirectory;
  package.parser_version =
      find_parser_version(context.get_loader(), source).value_or(package.parser_version);
  return package;
}

void check_group_version_variable(const ApplyPackage& package) {
  if (package.types.empty()) return;
  for (const golang::SourceFile& file : package.source->get_files()) {
    if (file.contains_text(kGroupVersionVariable)) return;
  }
  // register-gen declares the variable in a file that generators do not load.
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(package.source->get_directory(), ignored)) {
    if (entry.path().extension() == ".go" &&
        read_file(entry.path()).value_or("").contains(kGroupVersionVariable))
      return;
  }
  package.marker.file->report_diagnostic(
      package.marker.text,
      fmt::format("the generated utils.go refers to {}, which this package does not declare",
                  kGroupVersionVariable),
      fmt::format("add var {} = schema.GroupVersion{{Group: \"{}\", Version: \"{}\"}}",
                  kGroupVersionVariable, package.group, package.version),
      Diagnostic::Severity::Warning);
}

bool is_import_path(std::string_view path) {
  return !path.empty() && std::ranges::all_of(path, [](char c) {
    return formats::is_alphanumeric(c) || std::string_view("-._~+/").contains(c);
  });
}

}  // namespace crdsmith::generators
