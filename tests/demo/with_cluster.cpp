// Runs a command with KUBECONFIG set to a temporary cluster, and ETCD_ENDPOINT set to its etcd.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "support/cluster/control_plane.hpp"

int main(int count, char** arguments) try {
  using namespace crdsmith;
  if (count < 2) throw std::runtime_error("usage: with-cluster COMMAND [ARG...]");
  // SIGINT terminates the command, while this process continues and cleans up.
  std::signal(SIGINT, [](int) {});
  fmt::println(stderr, "Starting etcd and kube-apiserver on loopback...");
  const testing::ControlPlane plane;
  return wait_for_process(testing::value_or_throw(start_process({
      .arguments = std::vector<std::string>(arguments + 1, arguments + count),
      .environment_variables = {{"KUBECONFIG", plane.write_kubeconfig()},
                                {"KUBECACHEDIR", plane.get_files().get_path("cache")},
                                {"ETCD_ENDPOINT",
                                 fmt::format("http://127.0.0.1:{}", plane.get_etcd_port())}},
      .stdin_fd = STDIN_FILENO,
      .stdout_fd = STDOUT_FILENO,
      .stderr_fd = STDERR_FILENO,
  })));
} catch (const std::exception& error) {
  crdsmith::write_all_bytes(STDERR_FILENO, std::string(error.what()) + "\n");
  return 1;
}
