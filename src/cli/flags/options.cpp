#include "cli/flags/options.hpp"

namespace crdsmith::cli {

CLI::Option* add_boolean_flag(CLI::App& app, const std::string& name, bool& value,
                              const std::string& help) {
  return app.add_flag(name, value, help);
}

CLI::Option* add_string_option(CLI::App& app, const std::string& name,
                               const std::string& value_name, std::string& value,
                               const std::string& help) {
  return app.add_option(name, value, help)->type_name(value_name);
}

CLI::Option* add_list_option(CLI::App& app, const std::string& name, const std::string& value_name,
                             std::vector<std::string>& values, const std::string& help) {
  return app.add_option(name, values, help)->type_name(value_name)->allow_extra_args(false);
}

CLI::Option* add_string_callback(CLI::App& app, const std::string& name,
                                 const std::string& value_name, const std::string& help,
                                 const std::function<void(const std::string&)>& store) {
  return app.add_option_function<std::string>(name, store, help)->type_name(value_name);
}

CLI::Option* add_list_callback(CLI::App& app, const std::string& name,
                               const std::string& value_name, const std::string& help,
                               const std::function<void(const std::vector<std::string>&)>& store) {
  return app.add_option_function<std::vector<std::string>>(name, store, help)
      ->type_name(value_name)
      ->allow_extra_args(false);
}

CLI::Option* add_duration_option(CLI::App& app, const std::string& name, const std::string& help,
                                 std::function<void(Duration)> store) {
  return add_string_callback(
      app, name, "DURATION", help, [name, store = std::move(store)](const std::string& text) {
        const auto duration = parse_duration(text);
        if (!duration)
          throw CLI::ValidationError(name, text + " is not a duration such as 30s or 2m");
        store(*duration);
      });
}

void restrict_values(CLI::Option& option, const std::vector<std::string>& values) {
  option.check(CLI::IsMember(values));
}

}  // namespace crdsmith::cli
