#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/fixtures/go_module.hpp"

namespace crdsmith::testing {

// A directory with one input file of each type, and Go types for its CRD.
class Project {
 public:
  // A shell command that reads inputs. Its output depends on their content, not their paths.
  struct ReadingCommand {
    std::string command;
    int exit_code = 0;
    std::string expected_output;
    bool edits_files = false;

    // Returns the names of the inputs that `command` reads.
    std::vector<std::string> get_input_names() const;
  };

  // Returns each command that reads files, in each of its input modes.
  static const std::vector<ReadingCommand>& get_file_reading_commands();
  // Returns the input documents, keyed by the shell variable that contains the path of each.
  static const std::map<std::string, Value>& get_inputs();

  Project();

  const TemporaryDirectory& get_files() const { return module_.get_files(); }
  // Writes each input as plain YAML, in NAME.yaml.
  void reset_inputs() const;
  void write_types(std::string_view fields, std::string_view declarations = "",
                   std::string_view group = "example.com") const;
  // Runs `command` in the project directory, with `crdsmith` defined. `paths` overrides input
  // paths.
  ProgramOutput run_shell(const std::string& command, EnvironmentVariables paths = {}) const;

 private:
  GoModule module_;
};

}  // namespace crdsmith::testing
