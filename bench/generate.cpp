#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "benchmarks.hpp"
#include "input/documents.hpp"
#include "k8s/formats/characters.hpp"
#include "measure.hpp"
#include "support/fixtures/go_module.hpp"

namespace crdsmith::bench {
namespace {

using testing::value_or_throw;

constexpr int kGenerateRoundCount = 9;
constexpr int kProjectRoundCount = 5;

// Each run writes all its files to a new output directory.
void compare_tools(std::string_view workload, const std::string& module,
                   const std::vector<std::string>& arguments) {
  const auto make_runner = [&](const std::vector<std::string>& tool) {
    return [&, tool] {
      const testing::TemporaryDirectory output;
      std::vector<std::string> command = {"env", "-C", module};
      command.append_range(tool);
      command.append_range(arguments);
      command.push_back("output:dir=" + output.get_path());
      return measure_process(command);
    };
  };
  const auto costs =
      compare_costs(kGenerateRoundCount, {make_runner({kCrdsmith, "controller-gen"}),
                                          make_runner({get_build_path("controller-gen")})});
  print_row(workload, costs[0], "controller-gen", costs[1]);
}

void generate_and_patch_crds(std::string_view name, const std::string& paths) {
  compare_tools(fmt::format("`gen`, {}", name), testing::get_conformance_module_path(),
                {"crd", "paths=" + paths});

  // Edits a description in every manifest, so that each file must be updated.
  const testing::TemporaryDirectory manifests;
  testing::run_program_or_throw({"env", "-C", testing::get_conformance_module_path(), kCrdsmith,
                                 "controller-gen", "crd", "paths=" + paths,
                                 "output:dir=" + manifests.get_path()});
  for (const std::string& file :
       value_or_throw(list_files(std::vector<std::string>{manifests.get_path()}))) {
    manifests.write_file(
        file, replace_all(value_or_throw(read_file(file)), "APIVersion defines", "It defines"));
  }
  compare_tools(fmt::format("`patch`, {}", name), testing::get_conformance_module_path(),
                {"schemapatch:manifests=" + manifests.get_path(), "paths=" + paths});
}

// Measures the two controller-gen invocations of kubebuilder's Makefile. Each tool runs in a
// separate copy of `project`, because Go code is written to the source packages.
void compare_makefile_calls(std::string_view name, const std::filesystem::path& project,
                            const std::string& paths) {
  const testing::TemporaryDirectory copies;
  const std::vector<std::vector<std::string>> calls = {
      {"rbac:roleName=manager-role", "crd:allowDangerousTypes=true", "webhook",
       "applyconfiguration", "output:crd:artifacts:config=config/crd/bases"},
      {"object"}};
  const auto make_runner = [&](const std::vector<std::string>& tool) {
    const std::string copy =
        copies.get_path(std::filesystem::path(tool.front()).filename().string());
    std::filesystem::copy(
        project, copy,
        std::filesystem::copy_options::recursive | std::filesystem::copy_options::copy_symlinks);
    return [&, tool, copy] {
      Cost total;
      for (const std::vector<std::string>& arguments : calls) {
        std::vector<std::string> command = {"env", "-C", copy};
        command.append_range(tool);
        command.append_range(arguments);
        command.push_back("paths=" + paths);
        const Cost cost = measure_process(command);
        total = {total.seconds + cost.seconds, std::max(total.peak_megabytes, cost.peak_megabytes)};
      }
      return total;
    };
  };
  const auto costs =
      compare_costs(kProjectRoundCount, {make_runner({kCrdsmith, "controller-gen"}),
                                         make_runner({get_build_path("controller-gen")})});
  print_row(fmt::format("`make manifests generate`, {}", name), costs[0], "controller-gen",
            costs[1]);
}

}  // namespace

void measure_generate(const std::vector<std::string>& operators) {
  generate_and_patch_crds("one small kind", "./api/small/...");
  generate_and_patch_crds(
      "prometheus-operator",
      "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1;"
      "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1");
  generate_and_patch_crds(
      "Cluster API",
      "sigs.k8s.io/cluster-api/api/core/v1beta1;sigs.k8s.io/cluster-api/api/core/v1beta2");
  compare_tools("`object`, k8s.io/api/core/v1", testing::get_conformance_module_path(),
                {"object", "paths=k8s.io/api/core/v1"});
  for (const std::string& argument : operators) {
    const auto [directory, patterns] = formats::split_text_at_first_separator(argument, '=');
    const std::filesystem::path project = std::filesystem::canonical(directory);
    const std::string paths(patterns.empty() ? "./..." : patterns);
    compare_makefile_calls(project.filename().string(), project, paths);
    compare_tools("`gen`, " + project.filename().string(), project,
                  {"crd:allowDangerousTypes=true", "paths=" + paths});
  }
}

}  // namespace crdsmith::bench
