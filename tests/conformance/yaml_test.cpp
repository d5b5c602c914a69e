#include <fmt/format.h>
#include <gmock/gmock.h>

#include <ranges>

#include "base/byte_encoding.hpp"
#include "encoding/duplicate_keys.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_reader.hpp"
#include "input/document_parser.hpp"
#include "support/fixtures/go_module.hpp"
#include "support/printers.hpp"
#include "yaml_generator.hpp"

// The oracle is ./yamloracle, which calls kubectl's document splitter and sigs.k8s.io/yaml.
namespace crdsmith::testing {
namespace {

// Returns {"objects": [...]} or {"error": "..."} for each of `files`.
std::vector<Value> parse_files_with_oracle(const std::vector<std::string>& files) {
  std::string input;
  for (const std::string& file : files) input += encode_base64(file) + "\n";
  const std::string output = run_program_or_throw(
      {"go", "run", "-C", get_conformance_module_path(), "./yamloracle"}, {}, input);
  std::vector<Value> results;
  for (const std::string& line : split_nonempty_parts(output, '\n'))
    results.push_back(value_or_throw(parse_json(line, "")));
  return results;
}

// Returns whether `first` equals `second`. Unlike with `==`, an integer does not equal a float.
bool is_identical(const Value& first, const Value& second) {
  return first.type() == second.type() && first == second &&
         std::ranges::equal(first.items(), second.items(), is_identical) &&
         std::ranges::equal(first.members(), second.members(), is_identical, &Member::value,
                            &Member::value);
}

// Returns whether docs/yaml.md lists `error` for a file that kubectl accepts. kubectl makes a byte
// order mark part of a key, and does not check a value that a later key replaces.
bool is_documented_error(const Error& error) {
  const auto is_in_error = [&](std::string_view text) {
    return error.message.contains(text) || error.hint.contains(text);
  };
  return std::ranges::any_of(std::array{"byte order mark", "infinity or NaN", "exceeds int64",
                                        "a key cannot be of type null"},
                             is_in_error);
}

// Returns whether docs/yaml.md documents why crdsmith accepts a file that kubectl rejects: crdsmith
// skips documents without a kind, and does not scan text that kubectl ignores.
bool is_documented_acceptance(const std::vector<Value>& documents,
                              const DuplicateKeyCollector& repeats) {
  return !std::ranges::all_of(documents, is_kubernetes_manifest) ||
         !repeats.get_ignored_texts().empty();
}

struct Comparison {
  // Compares kubectl's `expected` result for `file` with the documents that `validate` parses.
  void add_file(const std::string& file, const Value& expected) {
    DuplicateKeyCollector repeats;
    const auto actual = parse_documents(file, "f", 0, &repeats);
    const bool is_accepted = expected.find("error") == nullptr;
    if (actual && is_accepted) {
      ++accepted_count;
      if (is_identical(Value::list(*actual), expected["objects"])) return;
    } else if (!actual && !is_accepted) {
      ++rejected_count;
      return;
    } else if (actual ? is_documented_acceptance(*actual, repeats)
                      : is_documented_error(actual.error())) {
      ++documented_count;
      return;
    }
    (actual && is_accepted ? different_values : acceptance_differences)
        .push_back(fmt::format("file: {}\nkubectl: {}\ncrdsmith: {}\n", to_json(file),
                               to_json(expected),
                               actual ? to_json(Value::list(*actual)) : actual.error().message));
  }

  std::size_t accepted_count = 0;
  std::size_t rejected_count = 0;
  std::size_t documented_count = 0;
  std::vector<std::string> different_values;
  std::vector<std::string> acceptance_differences;
};

std::string format_shortest_differences(std::vector<std::string> differences) {
  std::ranges::sort(differences, {}, &std::string::size);
  differences.resize(std::min<std::size_t>(differences.size(), 10));
  return join_strings(differences, "\n");
}

Comparison compare_files(const std::vector<std::string>& files) {
  const std::vector<Value> expected = parse_files_with_oracle(files);
  EXPECT_EQ(expected.size(), files.size());
  Comparison comparison;
  for (const auto& [file, result] : std::views::zip(files, expected))
    comparison.add_file(file, result);
  fmt::println(
      "{} files: {} accepted by both ({} with different values), {} rejected by both, "
      "{} documented and {} other differences in acceptance",
      files.size(), comparison.accepted_count, comparison.different_values.size(),
      comparison.rejected_count, comparison.documented_count,
      comparison.acceptance_differences.size());
  if (!get_environment_variable("CRDSMITH_YAML_FILES").empty())
    fmt::println("{}", format_shortest_differences(comparison.acceptance_differences));
  return comparison;
}

std::vector<std::string> generate_files(bool is_mutated) {
  YamlGenerator generator(
      parse_number<std::uint64_t>(get_environment_variable("CRDSMITH_YAML_SEED")).value_or(1));
  std::vector<std::string> files(
      parse_number<std::size_t>(get_environment_variable("CRDSMITH_YAML_FILES")).value_or(2000));
  for (std::string& file : files) {
    file = generator.generate_file();
    if (is_mutated) file = generator.mutate_file(file);
  }
  return files;
}

TEST(KubectlYaml, GeneratedFilesHaveTheSameValuesAndAcceptance) {
  const std::vector<std::string> files = generate_files(false);
  const Comparison comparison = compare_files(files);
  EXPECT_TRUE(comparison.different_values.empty())
      << format_shortest_differences(comparison.different_values);
  EXPECT_TRUE(comparison.acceptance_differences.empty())
      << format_shortest_differences(comparison.acceptance_differences);
  EXPECT_GT(comparison.accepted_count, files.size() / 3);
  EXPECT_GT(comparison.rejected_count, files.size() / 10);
}

TEST(KubectlYaml, MutatedFilesHaveTheSameValues) {
  const std::vector<std::string> files = generate_files(true);
  const Comparison comparison = compare_files(files);
  EXPECT_TRUE(comparison.different_values.empty())
      << format_shortest_differences(comparison.different_values);
  // The two scanners differ in their lookahead and in the characters that they allow in a tag.
  EXPECT_LT(comparison.acceptance_differences.size(), files.size() / 200)
      << format_shortest_differences(comparison.acceptance_differences);
  EXPECT_GT(comparison.accepted_count, files.size() / 10);
}

}  // namespace
}  // namespace crdsmith::testing
