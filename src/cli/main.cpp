#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/file.hpp"
#include "base/option_name.hpp"
#include "cli/commands/command.hpp"
#include "cli/flags/introspection.hpp"
#include "cli/output/help_formatter.hpp"
#include "operations/cluster_json.hpp"

namespace crdsmith::cli {
namespace {

// Every operation is safe to interrupt, so no cleanup is needed.
void handle_interrupt(int) {
  write_all_bytes(STDERR_FILENO, "\nInterrupted. Run the same command again to resume.\n");
  _exit(std::to_underlying(Error::Kind::Incomplete));
}

// Reports an uncaught exception on any thread.
[[noreturn]] void handle_uncaught_exception() {
  write_all_bytes(STDERR_FILENO, "error: ");
  try {
    if (const std::exception_ptr exception_pointer = std::current_exception())
      std::rethrow_exception(exception_pointer);
    std::abort();
  } catch (const std::bad_alloc&) {
    write_all_bytes(STDERR_FILENO, "out of memory\n  raise the limit, or split the input\n");
  } catch (const std::exception& exception) {
    write_all_bytes(STDERR_FILENO, escape_text(exception.what()) + "\n");
  }
  _exit(std::to_underlying(Error::Kind::Incomplete));
}

void initialize_process() {
  set_option_formatter([](std::string_view name) { return "--" + replace_all(name, "_", "-"); });
  std::set_terminate(handle_uncaught_exception);
  std::signal(SIGINT, handle_interrupt);
  std::signal(SIGTERM, handle_interrupt);
  // A closed pipe, as with `| head`, must not terminate a migration.
  std::signal(SIGPIPE, SIG_IGN);
  // A write beyond `ulimit -f` then returns an error, as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  // Each per-thread malloc arena would reserve 64 MiB of the address space that `ulimit -v` limits.
  if (rlimit address_limit{};
      getrlimit(RLIMIT_AS, &address_limit) == 0 && address_limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 1);
}

// Handles `__complete` for the shell completion scripts, and `__man-page` for the build. Returns
// false for any other arguments.
bool handle_internal_command(const CLI::App& program, const std::vector<std::string>& words) {
  if (words.size() > 1 && words[1] == "__complete") {
    for (const std::string& line : get_completions(program, std::span(words).subspan(2))) {
      print_line(Stream::Results, line);
    }
    return true;
  }
  if (words.size() != 2 || words[1] != "__man-page") return false;
  print_line(Stream::Results, format_man_page(program));
  return true;
}

// --help groups the subcommands by the stage of the API change workflow in which they are used.
std::vector<Subcommand> add_subcommands(CLI::App& program) {
  std::vector<Subcommand> commands;
  const auto add_stage = [&](const char* title,
                             std::initializer_list<Subcommand (*)(CLI::App&)> factories) {
    for (const auto add_command : factories)
      commands.emplace_back(add_command(program)).app->group(title);
  };
  add_stage("Generate CRDs",
            {add_gen_command, add_patch_command, add_controller_gen_command, add_decorate_command});
  add_stage("Verify a change", {add_validate_command, add_check_command});
  add_stage("Roll out a change",
            {add_status_command, add_apply_command, add_migrate_command, add_upgrade_command});
  add_stage("Convert between versions", {add_convert_command, add_serve_command});
  add_stage("Reconcile objects",
            {add_normalize_command, add_restore_command, add_resolve_command, add_owners_command});
  return commands;
}

// Returns the command line. Inserts the subcommand `controller-gen` if the executable was invoked
// as controller-gen, with or without a version suffix.
std::vector<const char*> get_command_line(std::span<char*> arguments) {
  std::vector<const char*> command_line(arguments.begin(), arguments.end());
  if (!arguments.empty() &&
      std::filesystem::path(arguments[0]).filename().native().starts_with("controller-gen"))
    command_line.insert(command_line.begin() + 1, "controller-gen");
  return command_line;
}

// Returns the arguments after the program name, in the reverse order that CLI11 takes. `--name=`
// becomes `--name ""`, because CLI11 would take the next argument as its value.
std::vector<std::string> to_parser_arguments(std::span<const char* const> command_line) {
  std::vector<std::string> arguments;
  for (const std::string_view argument : command_line | std::views::drop(1)) {
    const bool has_empty_value =
        argument.starts_with("--") && argument.find('=') == argument.size() - 1;
    arguments.emplace_back(argument.substr(0, argument.size() - (has_empty_value ? 1 : 0)));
    if (has_empty_value) arguments.emplace_back();
  }
  std::ranges::reverse(arguments);
  return arguments;
}

Result<int> dispatch_command(const std::vector<const char*>& arguments, GlobalFlags& flags) {
  CLI::App program(
      "Ships a change to a Kubernetes custom resource API without breaking its clients.",
      "crdsmith");
  program.set_version_flag("--version", "crdsmith " CRDSMITH_VERSION);
  program.require_subcommand(0, 1);
  program.formatter(make_help_formatter());
  const std::vector<Subcommand> commands = add_subcommands(program);
  std::vector<std::string> names;
  std::set<std::string> all_formats;
  for (const Subcommand& command : commands) {
    add_global_flags(*command.app, flags, command.cluster_scope, command.extra_formats);
    names.push_back(command.app->get_name());
    all_formats.insert_range(command.extra_formats);
  }
  add_global_flags(program, flags, ClusterScope::SingleCluster,
                   {all_formats.begin(), all_formats.end()});
  program.footer("Example: crdsmith upgrade -f config/crd --dry-run");
  if (handle_internal_command(program, {arguments.begin(), arguments.end()})) return 0;
  if (arguments.size() > 1 && *arguments[1] != '-' && !std::ranges::contains(names, arguments[1])) {
    return make_bad_input_error(std::string("there is no command ") + arguments[1],
                                suggest_name(arguments[1], names, "see crdsmith --help"));
  }

  const auto find_parsed_command = [&] {
    return std::ranges::find_if(commands, [](auto& command) { return command.app->parsed(); });
  };
  try {
    program.parse(to_parser_arguments(arguments));
  } catch (const CLI::Success& help_or_version) {
    return program.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const std::string name =
        find_parsed_command() != commands.end() ? find_parsed_command()->app->get_name() + " " : "";
    return make_bad_input_error(error.what(), "see crdsmith " + name + "--help");
  }
  if (find_parsed_command() == commands.end())
    return make_bad_input_error("a command is required", "see crdsmith --help");
  if (all_formats.contains(flags.format_name) &&
      !std::ranges::contains(find_parsed_command()->extra_formats, flags.format_name)) {
    return make_bad_input_error(
        find_parsed_command()->app->get_name() + " cannot print " + flags.format_name,
        "use -o text or json");
  }
  if (flags.contexts.size() > 1 &&
      find_parsed_command()->cluster_scope != ClusterScope::MultipleClusters) {
    return make_bad_input_error(
        find_parsed_command()->app->get_name() + " takes only one --context",
        "run it once for each");
  }
  const int exit_code = TRY(find_parsed_command()->run(flags));
  TRY(check_results_written());
  return exit_code;
}

}  // namespace
}  // namespace crdsmith::cli

// NOLINTNEXTLINE(*-exception-escape): handle_uncaught_exception reports it.
int main(int argument_count, char** arguments) {
  using namespace crdsmith;
  cli::initialize_process();
  cli::GlobalFlags flags;
  const Result<int> exit_code = cli::dispatch_command(
      cli::get_command_line({arguments, static_cast<std::size_t>(argument_count)}), flags);
  if (exit_code) return *exit_code;
  cli::print_error("", exit_code.error());
  if (flags.format == cli::Format::Json) {
    cli::print_json(Value::map({{"error", operations::serialize_error(exit_code.error())}}));
  }
  return std::to_underlying(exit_code.error().kind);
}
