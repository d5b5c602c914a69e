#include "support/programs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "encoding/json/json.hpp"

namespace crdsmith::testing {
namespace {

FileDescriptor create_output_file(const std::string& path) {
  return FileDescriptor(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

}  // namespace

Value ProgramOutput::parse_stdout() const { return value_or_throw(parse_json(out, "<stdout>")); }

std::ostream& operator<<(std::ostream& stream, const ProgramOutput& output) {
  return stream << "exit code " << output.code << "\n" << output.out << output.err;
}

Program::Program(std::vector<std::string> arguments, EnvironmentVariables variables,
                 std::string_view input) {
  const FileDescriptor in(open(files_.write_file("in", input).c_str(), O_RDONLY | O_CLOEXEC));
  const FileDescriptor out = create_output_file(files_.get_path("out"));
  const FileDescriptor err = create_output_file(files_.get_path("err"));
  // A child process must not connect to the user's cluster.
  variables.try_emplace("KUBECONFIG", files_.get_path("no-kubeconfig"));
  variables.try_emplace("KUBERNETES_SERVICE_HOST", "");
  process_ = value_or_throw(start_process(
      {std::move(arguments), std::move(variables), in.get_fd(), out.get_fd(), err.get_fd()}));
}

Program::~Program() {
  if (process_ == 0) return;
  send_signal(SIGKILL);
  wait_for_process(process_);
}

void Program::send_signal(int number) const { kill(process_, number); }

ProgramOutput Program::wait_for_exit() {
  const int code = wait_for_process(std::exchange(process_, 0));
  return {code, value_or_throw(read_file(files_.get_path("out"))),
          value_or_throw(read_file(files_.get_path("err")))};
}

ProgramOutput run_program(std::vector<std::string> arguments, EnvironmentVariables variables,
                          std::string_view input) {
  return Program(std::move(arguments), std::move(variables), input).wait_for_exit();
}

std::string run_program_or_throw(std::vector<std::string> arguments, EnvironmentVariables variables,
                                 std::string_view input) {
  const std::string command = join_strings(arguments, " ");
  ProgramOutput output = run_program(std::move(arguments), std::move(variables), input);
  if (output.code != 0) throw std::runtime_error(fmt::format("{}: {}", command, output.err));
  return std::move(output.out);
}

Daemon::Daemon(const std::vector<std::string>& arguments, const std::string& log_file) {
  std::array<int, 2> pipe_descriptors{};
  if (pipe2(pipe_descriptors.data(), O_CLOEXEC) != 0) throw std::runtime_error(format_errno());
  const FileDescriptor reader(pipe_descriptors[0]);
  shutdown_pipe_ = FileDescriptor(pipe_descriptors[1]);
  // The shell kills the server when the pipe closes, which also happens if this process crashes.
  std::vector<std::string> supervisor = {
      "sh", "-c", R"("$@" & trap '' INT TERM HUP; read -r _; kill -9 $!; wait)", "sh"};
  supervisor.append_range(arguments);
  const FileDescriptor log = create_output_file(log_file);
  supervisor_pid_ =
      value_or_throw(start_process({supervisor, {}, reader.get_fd(), log.get_fd(), log.get_fd()}));
}

Daemon::~Daemon() {
  shutdown_pipe_ = FileDescriptor();
  wait_for_process(supervisor_pid_);
}

}  // namespace crdsmith::testing
