#include "operations/normalize.hpp"

#include <fmt/format.h>

#include "cli/flags/rules_flags.hpp"
#include "cli/output/file_changes.hpp"
#include "cli/output/object_stream.hpp"

namespace crdsmith::cli {
namespace {

struct NormalizeCommand {
  Result<int> edit_files(Format format) const {
    if (!is_check) TRY(require_file_inputs(inputs));
    OperationPrinter observer;
    const auto result = TRY(operations::normalize_manifests(request, inputs, observer));
    if (result.edits.has_errors) return observer.get_exit_code();
    Value json_uses = Value::list();
    for (const operations::DeprecatedUse& use : result.deprecated_uses) {
      json_uses.append(Value::map({{"place", use.location},
                                   {"object", use.object},
                                   {"path", use.path},
                                   {"advice", use.advice}}));
      if (!is_check || format == Format::Json) continue;
      print_line(Stream::Results,
                 escape_text(fmt::format("{}: {}: {} is deprecated: {}", use.location, use.object,
                                         use.path, use.advice)));
    }
    Value results = Value::map({{"deprecated", json_uses}});
    return write_or_check_files(result.edits.files, is_check, format, results);
  }

  Result<int> run_command(Format format) const {
    if (is_in_place || is_check) return edit_files(format);
    return print_object_stream(inputs, format, [&](const operations::ObjectStream& stream) {
      return operations::normalize_objects(request, stream);
    });
  }

  operations::NormalizeRequest request;
  std::vector<std::string> inputs;
  bool is_in_place = false;
  bool is_check = false;
};

}  // namespace

Subcommand add_normalize_command(CLI::App& program) {
  const auto command = std::make_shared<NormalizeCommand>();
  CLI::App* app = program.add_subcommand(
      "normalize", "Move the values of deprecated fields to their replacements");
  app->footer(
      "Example: crdsmith normalize -f manifests --rules rules.yaml --crds config/crd --in-place");
  app->add_option("-f,--filename", command->inputs,
                  "Objects to normalize: files, directories or -; repeats")
      ->type_name("PATH")
      ->required();
  add_normalize_flags(*app, command->request);
  app->add_flag("-i,--in-place", command->is_in_place,
                "Edit the files, and preserve their comments");
  app->add_flag("--check", command->is_check,
                "Write nothing; list the deprecated fields in use, print a diff, and exit 1 if a "
                "file would change");
  return {app, [command](const GlobalFlags& flags) { return command->run_command(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
