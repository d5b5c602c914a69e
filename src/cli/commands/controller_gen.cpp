#include <algorithm>
#include <filesystem>
#include <span>

#include "cli/flags/controller_gen_options.hpp"
#include "cli/flags/generator_flags.hpp"
#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/output/marker_help.hpp"

namespace crdsmith::cli {
namespace {

std::string concatenate_files(std::span<const generators::GeneratedFile> files) {
  std::string text;
  for (const generators::GeneratedFile& file : files) {
    // An edited manifest keeps its encoding, and may lack a document separator.
    if (file.original_content) {
      append_documents(text, file.content);
    } else {
      text += file.content;
    }
  }
  return text;
}

// Returns the path of the symlink named controller-gen that points to this executable.
Result<std::string> find_controller_gen_link() {
  namespace fs = std::filesystem;
  constexpr std::string_view kLinkPath = "libexec/crdsmith/controller-gen";
  std::error_code error;
  const fs::path executable = fs::read_symlink("/proc/self/exe", error);
  if (error) return make_incomplete_error("cannot read /proc/self/exe: " + error.message());
  // An installed executable is in PREFIX/bin. An uninstalled executable is in the root of the build
  // directory.
  const fs::path installed_link = executable.parent_path().parent_path() / kLinkPath;
  for (const fs::path& link : {installed_link, executable.parent_path() / kLinkPath}) {
    if (fs::equivalent(link, executable, error)) return link.string();
  }
  return make_incomplete_error(
      installed_link.string() + " is not a link to " + executable.string(),
      "install crdsmith again, or use any symlink to it that is named controller-gen");
}

struct ControllerGenCommand {
  Result<int> run(Format format) const {
    if (prints_path) {
      const std::string path = TRY(find_controller_gen_link());
      if (format == Format::Json) print_json(Value::map({{"path", path}}));
      if (format == Format::Text) TRY(print_raw_text(path + "\n"));
    } else if (option_help_count > 0) {
      print_option_help(get_help_level(option_help_count, format));
    } else if (marker_help_count > 0) {
      print_marker_help(TRY(get_generator_markers(arguments)),
                        get_help_level(marker_help_count, format), "+");
    } else {
      return run_generators(format);
    }
    return 0;
  }

  static HelpLevel get_help_level(int flag_count, Format format) {
    if (format == Format::Json) return HelpLevel::Json;
    return static_cast<HelpLevel>(std::min<int>(flag_count, std::to_underlying(HelpLevel::Json)));
  }

  void print_option_help(HelpLevel level) const {
    if (level != HelpLevel::Json) print_line(Stream::Results, app->help("crdsmith"));
    const HelpCategory category("options",
                                make_controller_gen_option_registry(level == HelpLevel::Json));
    print_marker_help({&category, 1}, level, "");
  }

  Result<int> run_generators(Format format) const {
    operations::GenerateRequest request = TRY(parse_controller_gen_options(arguments));
    request.source = TRY(source_flags.make_options(request.source.package_patterns));
    for (operations::GeneratorRequest& generator : request.generator_requests) {
      if (auto* crd = std::get_if<generators::CrdOptions>(&generator.options))
        crd->schema.kubernetes_versions = kubernetes_versions;
      if (auto* patch = std::get_if<generators::SchemaPatchOptions>(&generator.options))
        patch->schema.kubernetes_versions = kubernetes_versions;
    }

    const operations::GenerateResult result = TRY(operations::generate_files(request));
    print_unmatched_kinds(result.patch_summary);
    Value results;
    if (const int exit_code = report_diagnostics(result.diagnostics, format, results))
      return exit_code;
    const std::string stdout_text = concatenate_files(result.output.stdout_files);
    if (format == Format::Json && !stdout_text.empty()) {
      results.ensure("output") = stdout_text;
    } else {
      TRY(print_raw_text(stdout_text));
    }
    return write_or_check_files(result.output.file_changes, check, format, results,
                                FileListing::Unlisted);
  }

  const CLI::App* app = nullptr;
  std::vector<std::string> arguments;
  SourceFlags source_flags{.default_unknown_markers = "warn"};
  k8s::KubernetesVersionRange kubernetes_versions;
  bool check = false;
  bool prints_path = false;
  int option_help_count = 0;
  int marker_help_count = 0;
};

}  // namespace

Subcommand add_controller_gen_command(CLI::App& program) {
  const auto command = std::make_shared<ControllerGenCommand>();
  CLI::App* app = program.add_subcommand(
      "controller-gen", "Run the generators with controller-gen's command-line syntax");
  command->app = app;
  app->footer(
      "Example: crdsmith controller-gen rbac:roleName=manager-role crd webhook paths=./... "
      "output:crd:artifacts:config=config/crd/bases");
  app->add_option("options", command->arguments,
                  "Generators (crd, object, rbac, webhook, applyconfiguration, schemapatch, each "
                  "as NAME:OPTION=VALUE), Go packages (paths=PACKAGE) and output rules "
                  "(output:RULE, output:GENERATOR:RULE). RULE is dir=DIR, artifacts:config=DIR, "
                  "stdout or none")
      ->type_name("");
  app->set_help_flag("--help", "Print this help message and exit");
  app->add_flag("-h,--detailed-help", command->option_help_count,
                "Also list the options; -hh and -hhh add detail, and -hhhh prints JSON");
  app->add_flag("-w,--which-markers", command->marker_help_count,
                "List the markers of the generators; repeatable as -h is");
  app->set_version_flag("--version", "Version: crdsmith-v" CRDSMITH_VERSION);
  add_boolean_flag(*app, "--print-path", command->prints_path,
                   "Print the path of an executable named controller-gen that runs this command");
  add_check_flag(*app, command->check);
  add_kubernetes_version_flag(*app, command->kubernetes_versions);
  command->source_flags.add_flags(*app);
  return {app, [command](const GlobalFlags& flags) { return command->run(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
