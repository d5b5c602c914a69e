#include "conformance/generator_comparison.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/text_diff.hpp"

namespace crdsmith::testing {
namespace {

std::string run_in_directory(const std::string& directory, std::vector<std::string> command,
                             const std::vector<std::string>& arguments) {
  command.insert(command.begin(), {"env", "-C", directory});
  command.append_range(arguments);
  return run_program_or_throw(command);
}

}  // namespace

FileTree read_file_tree(const std::string& directory) {
  FileTree files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file())
      files[entry.path().lexically_relative(directory)] = value_or_throw(read_file(entry.path()));
  }
  return files;
}

void run_generator(std::vector<std::string> command, const std::string& module,
                   const std::vector<std::string>& arguments, const TemporaryDirectory& output) {
  command.push_back("output:dir=" + output.get_path());
  run_in_directory(module, std::move(command), arguments);
}

void expect_same_files(const FileTree& expected_files, const FileTree& actual_files,
                       const std::string& description) {
  constexpr std::size_t kMaxDiffBytes = 3000;
  for (const auto& [name, content] : actual_files)
    EXPECT_TRUE(expected_files.contains(name)) << description << ": unexpected file " << name;
  for (const auto& [name, content] : expected_files) {
    const auto actual = actual_files.find(name);
    if (actual == actual_files.end()) {
      ADD_FAILURE() << description << ": missing file " << name;
      continue;
    }
    const std::string diff = format_unified_diff(
        name,
        replace_all(content, "version: v0.23.0\n", "version: crdsmith-v" CRDSMITH_VERSION "\n"),
        actual->second);
    EXPECT_TRUE(diff.empty()) << description << "\n" << diff.substr(0, kMaxDiffBytes);
  }
}

void expect_same_output(const std::vector<std::string>& arguments, const std::string& module) {
  const TemporaryDirectory expected_output;
  const TemporaryDirectory actual_output;
  run_generator({get_build_path("controller-gen")}, module, arguments, expected_output);
  run_generator({kCrdsmith, "controller-gen"}, module, arguments, actual_output);
  const FileTree expected_files = read_file_tree(expected_output.get_path());
  ASSERT_FALSE(expected_files.empty());
  expect_same_files(expected_files, read_file_tree(actual_output.get_path()),
                    join_strings(arguments, " "));
}

void copy_fixtures(const std::vector<std::string>& sources, const GoModule& module) {
  for (const std::string& source : sources) {
    const std::filesystem::path destination = module.get_files().get_path(source);
    std::filesystem::create_directories(destination.parent_path());
    std::filesystem::copy(get_conformance_module_path() + "/" + source, destination,
                          std::filesystem::copy_options::recursive);
  }
}

void expect_same_tree(const std::vector<std::string>& arguments, const GoModule& module) {
  const std::string actual_directory = module.get_files().get_path();
  const TemporaryDirectory copy;
  std::filesystem::copy(actual_directory, copy.get_path(),
                        std::filesystem::copy_options::recursive);
  const auto run_and_read_tree = [&](const std::string& directory,
                                     const std::vector<std::string>& command) {
    std::string output = run_in_directory(directory, command, arguments);
    FileTree files = read_file_tree(directory);
    if (!output.empty()) files["<stdout>"] = std::move(output);
    return files;
  };
  const FileTree original_files = read_file_tree(actual_directory);
  const FileTree expected_files =
      run_and_read_tree(copy.get_path(), {get_build_path("controller-gen")});
  EXPECT_FALSE(expected_files == original_files) << "controller-gen produced no output";
  expect_same_files(expected_files,
                    run_and_read_tree(actual_directory, {kCrdsmith, "controller-gen"}),
                    join_strings(arguments, " "));
}

}  // namespace crdsmith::testing
