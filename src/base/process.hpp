#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace crdsmith {

// A program that is executed directly, without a shell.
struct Command {
  std::vector<std::string> arguments;                        // `arguments[0]` is looked up in PATH.
  std::map<std::string, std::string> environment_variables;  // Added to the parent's environment.
  int stdin_fd = -1;                                         // For each stream, -1 means /dev/null.
  int stdout_fd = -1;
  int stderr_fd = -1;
};

Result<pid_t> start_process(const Command& command);

// Returns the exit code, or 128 plus the number of the signal that terminated `process`.
int wait_for_process(pid_t process);

struct ProcessResult {
  int exit_code = 0;
  std::string output;
};

// Runs `command` until it exits, and returns its exit code and standard output.
Result<ProcessResult> capture_output(Command command);

}  // namespace crdsmith
