#include <string_view>

#include "cli/flags/global_flags.hpp"
#include "cli/flags/introspection.hpp"

namespace crdsmith::cli {
namespace {

constexpr std::string_view kExitStatus = R"(.SH EXIT STATUS
.TP
0
Success, or no findings
.TP
1
Findings, or an unsafe change was refused
.TP
2
Invalid usage or unreadable input
.TP
3
The cluster failed, or work is incomplete)";

std::string escape_roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "\n", " ");
}

std::string format_man_option(const CLI::Option& option) {
  const std::vector<std::string> names = get_flag_names(option);
  std::string term =
      "\\fB" + escape_roff(names.empty() ? option.get_name() : join_strings(names)) + "\\fR";
  if (const std::string value_name = get_value_name(option); !value_name.empty())
    term += " \\fI" + escape_roff(value_name) + "\\fR";
  return ".TP\n" + term + "\n" + escape_roff(format_option_description(option)) + "\n";
}

// Omits the connection flags, which the OPTIONS section lists once.
std::string format_man_commands(const CLI::App& parent, const std::string& parent_name) {
  std::string text;
  for (const CLI::App* command : parent.get_subcommands({})) {
    const std::string name = parent_name + " " + command->get_name();
    text += ".SS " + escape_roff(name) + "\n" + escape_roff(command->get_description()) + "\n";
    for (const CLI::Option* option : get_visible_options(*command)) {
      if (option != command->get_help_ptr() && option->get_group() != kConnectionGroup) {
        text += format_man_option(*option);
      }
    }
    text +=
        ".PP\n" + escape_roff(command->get_footer()) + "\n" + format_man_commands(*command, name);
  }
  return text;
}

}  // namespace

std::string format_man_page(const CLI::App& program) {
  std::string text = ".TH CRDSMITH 1 \"\" \"crdsmith " CRDSMITH_VERSION "\"\n.nh\n.ad l\n";
  text += ".SH NAME\ncrdsmith \\- " + escape_roff(program.get_description()) + "\n";
  text += ".SH SYNOPSIS\n.B crdsmith\n.I command\n.RI [ options ]\n.br\n";
  text += ".B kubectl crdsmith\n.I command\n.RI [ options ]\n";
  text += ".SH OPTIONS\nThe connection options apply to each command that connects to a cluster.\n";
  for (const CLI::Option* option : get_visible_options(program)) text += format_man_option(*option);
  return text + ".SH COMMANDS\n" + format_man_commands(program, "crdsmith") +
         std::string(kExitStatus);
}

}  // namespace crdsmith::cli
