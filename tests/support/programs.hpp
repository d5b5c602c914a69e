#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/process.hpp"
#include "support/paths.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {

using EnvironmentVariables = std::map<std::string, std::string>;

struct ProgramOutput {
  int code = 0;
  std::string out;
  std::string err;

  Value parse_stdout() const;
};

std::ostream& operator<<(std::ostream& stream, const ProgramOutput& output);

// A child process whose output is captured. The destructor kills it unless `wait_for_exit` was
// called.
class Program {
 public:
  explicit Program(std::vector<std::string> arguments, EnvironmentVariables variables = {},
                   std::string_view input = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  pid_t get_pid() const { return process_; }
  void send_signal(int number) const;
  ProgramOutput wait_for_exit();

 private:
  TemporaryDirectory files_;
  pid_t process_ = 0;
};

ProgramOutput run_program(std::vector<std::string> arguments, EnvironmentVariables variables = {},
                          std::string_view input = {});

// Runs the command `arguments` and returns its standard output. Throws if the exit code is not
// zero.
std::string run_program_or_throw(std::vector<std::string> arguments,
                                 EnvironmentVariables variables = {}, std::string_view input = {});

// A server process that is killed when this object is destroyed or this process exits, even by a
// crash.
class Daemon {
 public:
  Daemon(const std::vector<std::string>& arguments, const std::string& log_file);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

 private:
  FileDescriptor shutdown_pipe_;
  pid_t supervisor_pid_ = 0;
};

}  // namespace crdsmith::testing
