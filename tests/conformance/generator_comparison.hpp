#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/fixtures/go_module.hpp"

// Compares crdsmith with controller-gen, at the version that go.mod pins.
namespace crdsmith::testing {

// Maps the relative path of each file to its content.
using FileTree = std::map<std::string, std::string>;

FileTree read_file_tree(const std::string& directory);

// Runs `command` with `arguments` in the directory `module`, and adds the output rule for `output`.
// Throws if it fails.
void run_generator(std::vector<std::string> command, const std::string& module,
                   const std::vector<std::string>& arguments, const TemporaryDirectory& output);

// Expects equal trees, except for the value of the version annotation.
void expect_same_files(const FileTree& expected_files, const FileTree& actual_files,
                       const std::string& description);

// Runs both programs in `module` with `arguments` and output:dir, and expects the same files.
void expect_same_output(const std::vector<std::string>& arguments,
                        const std::string& module = get_conformance_module_path());

// Copies `sources`, which are directories or files relative to the conformance module, to `module`.
void copy_fixtures(const std::vector<std::string>& sources, const GoModule& module);

// Runs controller-gen in a copy of `module` and crdsmith in `module` itself, with exactly
// `arguments`. Expects identical standard output and file trees, and non-empty output.
void expect_same_tree(const std::vector<std::string>& arguments, const GoModule& module);

}  // namespace crdsmith::testing
