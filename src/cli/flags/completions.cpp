#include <algorithm>

#include "cli/flags/introspection.hpp"

namespace crdsmith::cli {
namespace {

const CLI::Option* find_value_option(const CLI::App& app, const std::string& name) {
  for (const CLI::Option* option : get_visible_options(app)) {
    if (takes_value(*option) && std::ranges::contains(get_flag_names(*option), name)) return option;
  }
  return nullptr;
}

// The parser state after the arguments that precede the argument being completed.
struct CompletionState {
  const CLI::App* command;
  const CLI::Option* pending_option = nullptr;

  void consume_word(const std::string& word) {
    if (pending_option != nullptr) {
      // bash splits --flag=value into three words.
      if (word != "=") pending_option = nullptr;
      return;
    }
    pending_option = find_value_option(*command, word);
    for (const CLI::App* subcommand : command->get_subcommands({})) {
      if (subcommand->get_name() == word) command = subcommand;
    }
  }
};

}  // namespace

std::vector<std::string> get_completions(const CLI::App& program,
                                         std::span<const std::string> words) {
  if (words.empty()) return {};
  CompletionState state{&program};
  for (const std::string& word : words.first(words.size() - 1)) state.consume_word(word);
  const std::string partial_word = words.back() == "=" ? "" : words.back();

  std::vector<std::string> lines;
  const auto add_completion = [&](const std::string& text, const std::string& help) {
    if (text.starts_with(partial_word)) lines.push_back(text + "\t" + help);
  };
  const auto add_value_completions = [&](const CLI::Option* option, const std::string& prefix) {
    if (option == nullptr) return;
    for (const std::string& value : get_allowed_values(*option)) add_completion(prefix + value, "");
  };
  if (state.pending_option != nullptr) {
    add_value_completions(state.pending_option, "");
  } else if (!partial_word.starts_with('-')) {
    for (const CLI::App* subcommand : state.command->get_subcommands({})) {
      add_completion(subcommand->get_name(), subcommand->get_description());
    }
  } else if (partial_word.contains('=')) {
    const std::string name = partial_word.substr(0, partial_word.find('='));
    add_value_completions(find_value_option(*state.command, name), name + "=");
  } else {
    for (const CLI::Option* option : get_visible_options(*state.command)) {
      for (const std::string& name : get_flag_names(*option))
        add_completion(name, option->get_description());
    }
  }
  return lines;
}

}  // namespace crdsmith::cli
