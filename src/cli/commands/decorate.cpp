#include "operations/decorate.hpp"

#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/flags/rules_flags.hpp"
#include "cli/output/diagnostics.hpp"
#include "cli/output/file_changes.hpp"
#include "cli/output/object_printer.hpp"

namespace crdsmith::cli {
namespace {

struct DecorateCommand {
  Result<int> run_command(Format format) const {
    const bool edits_files = is_in_place || is_check;
    if (edits_files) TRY(require_file_inputs(request.inputs));
    ObjectPrinter printer(format);
    const operations::DecorateResult result =
        TRY(operations::decorate_crds(request, [&](const Value& crd) {
          return format == Format::Json && !edits_files ? printer.add_object(crd) : Result<>();
        }));
    Value results;
    if (const int exit_code = report_diagnostics(result.diagnostics, format, results))
      return exit_code;
    if (edits_files) return write_or_check_files(result.files, is_check, format, results);
    std::string text;
    for (const FileChange& file : result.files) append_documents(text, file.new_content);
    TRY(format == Format::Json ? printer.finish_output() : print_raw_text(text));
    return 0;
  }

  operations::DecorateRequest request;
  bool is_in_place = false;
  bool is_check = false;
};

}  // namespace

Subcommand add_decorate_command(CLI::App& program) {
  const auto command = std::make_shared<DecorateCommand>();
  CLI::App* app = program.add_subcommand("decorate", "Apply field rules to the schemas of CRDs");
  app->footer("Example: crdsmith decorate -f config/crd --rules rules.yaml --in-place");
  app->add_option("-f,--filename", command->request.inputs,
                  "CRDs to decorate: files, directories or -; repeats")
      ->type_name("PATH")
      ->required();
  add_rules_flag(*app, command->request.rule_inputs, "Field rules to apply")->required();
  app->add_option("--versions", command->request.versions,
                  "Decorate only these versions (default: all)")
      ->type_name("VERSION")
      ->delimiter(',');
  app->add_flag("-i,--in-place", command->is_in_place, "Edit the files instead of printing them");
  add_kubernetes_version_flag(*app, command->request.kubernetes_versions);
  add_check_flag(*app, command->is_check);
  return {app, [command](const GlobalFlags& flags) { return command->run_command(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
