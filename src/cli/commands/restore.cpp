#include "cli/flags/rules_flags.hpp"
#include "cli/output/object_stream.hpp"
#include "operations/normalize.hpp"

namespace crdsmith::cli {
namespace {

struct RestoreCommand {
  Result<int> run_command(Format format) const {
    return print_object_stream(inputs, format, [&](const operations::ObjectStream& stream) {
      return operations::restore_objects(request, original_inputs, stream);
    });
  }

  operations::NormalizeRequest request;
  std::vector<std::string> inputs;
  std::vector<std::string> original_inputs;
};

}  // namespace

Subcommand add_restore_command(CLI::App& program) {
  const auto command = std::make_shared<RestoreCommand>();
  CLI::App* app = program.add_subcommand(
      "restore", "Convert normalized objects back to the deprecated fields of the original");
  app->footer(
      "Example: crdsmith restore -f reconciled.yaml --original stored.yaml --rules rules.yaml "
      "--crds config/crd");
  app->add_option("-f,--filename", command->inputs,
                  "Normalized objects to restore: files, directories or -; repeats")
      ->type_name("PATH")
      ->required();
  add_normalize_flags(*app, command->request);
  app->add_option("--original", command->original_inputs,
                  "The same objects before they were normalized; repeats")
      ->type_name("PATH")
      ->required();
  return {app, [command](const GlobalFlags& flags) { return command->run_command(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
