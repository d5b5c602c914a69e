#include "operations/validate.hpp"

#include <algorithm>

#include "cli/commands/command.hpp"
#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/output/object_printer.hpp"
#include "cli/output/validation_report.hpp"

namespace crdsmith::cli {
namespace {

Result<> check_validate_usage(const operations::ValidateRequest& request,
                              const GlobalFlags& flags) {
  const auto reads_stdin = [](const std::vector<std::string>& inputs) {
    return std::ranges::contains(inputs, "-");
  };
  if (std::ranges::count_if(std::array{request.inputs, request.crd_inputs, request.old_inputs},
                            reads_stdin) > 1) {
    return make_bad_input_error("only one of -f, --crds and --old can read standard input",
                                "CRDs in the same input as the objects need no --crds");
  }
  if ((request.returns_stored_objects || request.estimates_costs) && flags.format != Format::Json &&
      flags.format_name != "text") {
    const std::string flag = request.estimates_costs ? "--cost" : "--print-stored";
    return make_bad_input_error(flag + " cannot print " + flags.format_name, "use -o text or json");
  }
  return {};
}

Result<int> run_validate_command(const operations::ValidateRequest& request,
                                 const GlobalFlags& flags) {
  TRY(check_validate_usage(request, flags));
  const auto report = request.returns_stored_objects
                          ? ValidationReport::make_report("text", Stream::Diagnostics)
                          : ValidationReport::make_report(flags.format_name);
  ObjectPrinter stored_objects(flags.format);
  ValidationStats counts;
  if (request.estimates_costs) report->enable_cost_output();
  TRY(operations::validate_documents(
      request, [&] { return flags.create_client(); },
      [&](const std::string& file, operations::DocumentResult& result) -> Result<> {
        counts.add_result(result);
        if (!result.stored_object.is_null())
          TRY(stored_objects.add_object(std::move(result.stored_object)));
        return report->add_result(file, result);
      },
      print_note));
  TRY(report->print_report(counts));
  if (!request.old_inputs.empty() && counts.update_count == 0) {
    print_line(Stream::Diagnostics,
               "warning: nothing in --old has the group, kind, namespace and name of an object");
  }
  if (request.estimates_costs && counts.cost_report_count == 0)
    print_note("no CRD in -f has a CEL validation rule, so --cost lists nothing");
  if (counts.invalid_count > 0) return std::to_underlying(Error::Kind::Refused);
  if (request.returns_stored_objects) TRY(stored_objects.finish_output());
  return 0;
}

}  // namespace

Subcommand add_validate_command(CLI::App& program) {
  const auto request = std::make_shared<operations::ValidateRequest>();
  CLI::App* app =
      program.add_subcommand("validate", "Validate objects and CRDs as the API server does");
  app->footer("Example: helm template . | crdsmith validate --crds config/crd -f -");
  app->add_option("-f,--filename", request->inputs,
                  "Objects and CRDs to validate: files, directories or -; repeats")
      ->type_name("PATH")
      ->required();
  app->add_option("--crds", request->crd_inputs,
                  "CRDs of the objects: files, directories or cluster; repeats")
      ->type_name("PATH");
  app->add_option("--old", request->old_inputs,
                  "Existing objects, so that those of -f are validated as updates; repeats")
      ->type_name("PATH");
  app->add_option_function<std::string>(
         "--field-validation",
         [request](const std::string& level) {
           using enum validation::FieldValidation;
           request->options.fields = level == "strict" ? Strict : level == "warn" ? Warn : Ignore;
         },
         "Whether an unknown or duplicate field is an error, a warning or ignored (default strict)")
      ->type_name("LEVEL")
      ->transform(CLI::IsMember({"strict", "warn", "ignore"}, CLI::ignore_case));
  app->add_flag_callback(
      "--status", [request] { request->options.status = validation::StatusWrite::Validated; },
      "Also validate status if the CRD has the status subresource");
  add_kubernetes_version_flag(*app, request->kubernetes_versions);
  CLI::Option* print_option =
      app->add_flag("--print-stored", request->returns_stored_objects,
                    "Print the objects pruned and defaulted, and the findings to standard error");
  add_boolean_flag(*app, "--cost", request->estimates_costs,
                   "List the estimated cost of each CEL validation rule of the CRDs in -f")
      ->excludes(print_option);
  return {app,
          [request](const GlobalFlags& flags) { return run_validate_command(*request, flags); },
          ClusterScope::SingleCluster,
          {"junit", "sarif", "github"}};
}

}  // namespace crdsmith::cli
