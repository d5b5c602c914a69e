#include <fmt/format.h>

#include "cli/flags/generator_flags.hpp"

namespace crdsmith::cli {
namespace {

void add_patch_summary(const generators::PatchSummary& summary, Value& results) {
  results.ensure("onlyInGo") = Value::list_of(summary.only_in_go);
  results.ensure("onlyInManifests") = Value::list_of(summary.only_in_manifests);
  Value& schemas = results.ensure("schemas") = Value::list();
  for (const auto& [file, kind, version, added, changed, removed] : summary.changes) {
    schemas.append(Value::map({{"file", file},
                               {"kind", kind},
                               {"version", version},
                               {"added", added},
                               {"changed", changed},
                               {"removed", removed}}));
  }
}

void print_schema_changes(const generators::PatchSummary& summary, std::size_t file_count) {
  for (const auto& [file, kind, version, added, changed, removed] : summary.changes) {
    print_line(Stream::Results,
               escape_text(fmt::format("{}: {} {}: {} added, {} changed, {} removed", file, kind,
                                       version, added, changed, removed)));
  }
  if (summary.changes.empty())
    print_line(Stream::Results, format_count(file_count, "file") + " unchanged");
}

struct PatchCommand {
  Result<int> run(Format format) const {
    const operations::GeneratorRequest generator{
        generators::SchemaPatchOptions{flags.crd.schema, manifest_paths},
        {.kind = generators::OutputRule::Kind::InPlace}};
    const operations::GenerateRequest request = TRY(flags.make_request({generator}));
    const operations::GenerateResult result = TRY(operations::generate_files(request));
    Value results;
    if (const int exit_code = report_diagnostics(result.diagnostics, format, results))
      return exit_code;
    const std::vector<FileChange>& files = result.output.file_changes;
    if (files.empty()) {
      return make_bad_input_error("no CRD in " + join_strings(manifest_paths),
                                  "run crdsmith gen to create the manifests");
    }
    print_unmatched_kinds(result.patch_summary);
    add_patch_summary(result.patch_summary, results);
    const int exit_code =
        TRY(write_or_check_files(files, flags.check, format, results, FileListing::Unlisted));
    if (!flags.check && format == Format::Text)
      print_schema_changes(result.patch_summary, files.size());
    return exit_code;
  }

  GeneratorFlags flags;
  std::vector<std::string> manifest_paths;
};

}  // namespace

Subcommand add_patch_command(CLI::App& program) {
  const auto command = std::make_shared<PatchCommand>();
  CLI::App* app =
      program.add_subcommand("patch", "Update the schemas in existing manifests from Go types");
  app->footer("Example: crdsmith patch ./api/... --manifests charts/shop/templates --check");
  app->add_option("--manifests", command->manifest_paths,
                  "Manifest file or directory to update in place; repeatable")
      ->type_name("PATH")
      ->allow_extra_args(false)
      ->required();
  command->flags.add_schema_flags(*app);
  for (CLI::Option* option : command->flags.add_manifest_flags(*app))
    option->description("Accepted for compatibility with gen; has no effect on schemas");
  app->get_option("packages")->required();
  return {app, [command](const GlobalFlags& flags) { return command->run(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
