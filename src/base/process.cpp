#include "base/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/file.hpp"

namespace crdsmith {
namespace {

std::vector<char*> to_null_terminated_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& argument : strings) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> build_child_environment(const Command& command) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment_variables.contains(text.substr(0, text.find('='))))
      variables.push_back(text);
  }
  for (const auto& [name, value] : command.environment_variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

}  // namespace

Result<pid_t> start_process(const Command& command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = STDIN_FILENO;
  for (const int source : {command.stdin_fd, command.stdout_fd, command.stderr_fd}) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else if (source != target) {
      posix_spawn_file_actions_adddup2(&actions, source, target);
    }
    ++target;
  }
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables = build_child_environment(command);
  pid_t process = 0;
  const int error = posix_spawnp(&process, arguments.front().c_str(), &actions, nullptr,
                                 to_null_terminated_array(arguments).data(),
                                 to_null_terminated_array(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return make_bad_input_error(
        fmt::format("cannot run {}: {}", arguments.front(), format_errno()));
  }
  return process;
}

int wait_for_process(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Result<ProcessResult> capture_output(Command command) {
  std::array<int, 2> pipe_fds{};
  if (pipe2(pipe_fds.data(), O_CLOEXEC) != 0) return make_incomplete_error(format_errno());
  FileDescriptor reader(pipe_fds[0]);
  FileDescriptor writer(pipe_fds[1]);
  command.stdout_fd = writer.get_fd();
  const pid_t process = TRY(start_process(command));
  writer = FileDescriptor();
  Result<std::string> output = read_all_bytes(reader.get_fd(), command.arguments.front());
  reader = FileDescriptor();
  const int exit_code = wait_for_process(process);
  return ProcessResult{exit_code, TRY(std::move(output))};
}

}  // namespace crdsmith
