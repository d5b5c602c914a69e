#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::MatchesRegex;
using ::testing::Not;

std::string get_cli_output(const std::string& words, const std::string& last) {
  std::vector<std::string> arguments = split_nonempty_parts(words, ' ');
  arguments.insert(arguments.begin(), kCrdsmith);
  arguments.push_back(last);
  return run_program_or_throw(arguments);
}

std::vector<std::string> get_completions(const std::string& complete_words,
                                         const std::string& partial_word) {
  std::vector<std::string> completions =
      split_nonempty_parts(get_cli_output("__complete " + complete_words, partial_word), '\n');
  for (std::string& line : completions) line.resize(line.find('\t'));
  return completions;
}

// Returns all subcommands of `parent`, recursively. Each name ends in a space.
std::vector<std::string> list_commands(const std::string& parent) {
  std::vector<std::string> commands;
  for (const std::string& name : get_completions(parent, "")) {
    commands.push_back(parent + name + " ");
    commands.append_range(list_commands(parent + name + " "));
  }
  return commands;
}

TEST(Help, Version) {
  EXPECT_THAT(get_cli_output("", "--version"), MatchesRegex("crdsmith [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Help, EachCommandHasAnExampleWithFlagsThatItTakes) {
  const std::vector<std::string> commands = list_commands("");
  ASSERT_THAT(commands, IsSupersetOf({"gen ", "upgrade ", "owners transfer "}));
  for (const std::string& command : commands) {
    const std::string example =
        split_nonempty_parts(get_cli_output(command, "--help"), '\n').back();
    EXPECT_TRUE(example.starts_with("Example: ")) << example;
    const std::size_t start = example.find("crdsmith " + command);
    ASSERT_NE(start, std::string::npos) << command;
    const std::vector<std::string> flags = get_completions(command, "-");
    for (const std::string& word : split_nonempty_parts(example.substr(start), ' ')) {
      if (word.starts_with('-') && word != "-") {
        EXPECT_THAT(flags, Contains(word)) << example;
      }
    }
  }
}

TEST(Help, GroupsCommandsByStage) {
  const std::string page = get_cli_output("", "--help");
  EXPECT_THAT(page, ContainsRegex("\nGenerate CRDs:\n  gen .*\nVerify a change:\n  validate .*"
                                  "\nRoll out a change:\n  status .*"
                                  "\nConvert between versions:\n  convert .*"
                                  "\nReconcile objects:\n  normalize "));
}

TEST(Help, NoPageContainsParserNotation) {
  const auto has_parser_notation =
      ContainsRegex(R"(\b(TEXT|U?INT|FLOAT|ENUM|REQUIRED|POSITIONALS)\b|Needs:|Excludes:|:\{|)"
                    R"(\{(true|false)\}|\[[0-9])");
  std::vector<std::string> commands = list_commands("");
  commands.emplace_back();
  for (const std::string& command : commands)
    EXPECT_THAT(get_cli_output(command, "--help"), Not(has_parser_notation));
  EXPECT_THAT(get_cli_output("", "__man-page"), Not(has_parser_notation));
}

TEST(Help, DescribesTheConstraintsOfOptions) {
  const auto get_unwrapped_page = [](const std::string& command) {
    return join_strings(
        split_nonempty_parts(replace_all(get_cli_output(command, "--help"), "\n", " "), ' '), " ");
  };
  const std::string page = get_unwrapped_page("apply");
  for (const char* text :
       {"required)", "values: text, json)", "requires --set)", "conflicts with --webhook-url)",
        "--webhook-service NAMESPACE/NAME[:PORT] ", "--concurrency N "}) {
    EXPECT_THAT(page, HasSubstr(text));
  }
  EXPECT_THAT(get_unwrapped_page("convert"), HasSubstr("(default 200; requires --self-test)"));
}

TEST(Help, TheManPageHasEveryCommandAndFlag) {
  const std::string page =
      replace_all(replace_all(get_cli_output("", "__man-page"), "\\&", ""), "\\-", "-");
  for (const std::string& command : list_commands("")) {
    EXPECT_THAT(page, HasSubstr(".SS crdsmith " + std::string(strip_whitespace(command)) + "\n"));
    for (const std::string& flag : get_completions(command, "-"))
      EXPECT_THAT(page, HasSubstr(flag));
  }
}

TEST(Completion, CompletesCommandsFlagsAndValues) {
  EXPECT_THAT(get_completions("", "res"), ElementsAre("restore", "resolve"));
  EXPECT_THAT(get_completions("--context gen", "up"), ElementsAre("upgrade"));
  EXPECT_THAT(get_completions("upgrade --dry-run", "--allow-data"),
              ElementsAre("--allow-data-loss"));
  EXPECT_THAT(get_completions("validate -o", "j"), ElementsAre("json", "junit"));
  EXPECT_THAT(get_completions("gen", "--output=j"), ElementsAre("--output=json"));
  // bash splits --output=j into three words.
  EXPECT_THAT(get_completions("gen --output =", "j"), ElementsAre("json"));
  EXPECT_THAT(get_completions("gen --output", "="), ElementsAre("text", "json"));
}

TEST(Completion, DelegatesFileNamesToTheShell) {
  EXPECT_THAT(get_completions("apply -f", ""), IsEmpty());
  EXPECT_THAT(get_completions("check", ""), IsEmpty());
  EXPECT_THAT(get_completions("gen", "--nothing="), IsEmpty());
}

}  // namespace
}  // namespace crdsmith::testing
