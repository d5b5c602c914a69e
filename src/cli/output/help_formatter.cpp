#include "cli/output/help_formatter.hpp"

#include "cli/flags/introspection.hpp"

namespace crdsmith::cli {
namespace {

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    // A wrapped example cannot be pasted into a shell.
    enable_footer_formatting(false);
    enable_default_flag_values(false);
    label("POSITIONALS", "Arguments");
    label("SUBCOMMAND", "COMMAND");
    label("SUBCOMMANDS", "COMMAND");
  }

  std::string make_group(std::string group, bool is_positional,
                         std::vector<const CLI::Option*> options) const override {
    return Formatter::make_group(group == "OPTIONS" ? "Options" : std::move(group), is_positional,
                                 std::move(options));
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value_name = get_value_name(*option);
    return value_name.empty() ? "" : " " + value_name;
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    return format_option_description(*option);
  }
};

}  // namespace

std::shared_ptr<CLI::FormatterBase> make_help_formatter() {
  return std::make_shared<HelpFormatter>();
}

}  // namespace crdsmith::cli
