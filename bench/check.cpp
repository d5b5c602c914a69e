#include <fmt/format.h>

#include <filesystem>

#include "base/time.hpp"
#include "benchmarks.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "measure.hpp"
#include "schema/manifests.hpp"
#include "support/cluster/widgets.hpp"

namespace crdsmith::bench {
namespace {

using testing::value_or_throw;

constexpr int kCheckRoundCount = 5;

// If `is_next` is true, every tenth CRD has a stricter pattern and an additional CEL validation
// rule.
std::string write_synthetic_crds(const testing::TemporaryDirectory& files, bool is_next) {
  const std::string directory = is_next ? "new" : "old";
  for (int crd = 0; crd < 400; ++crd) {
    const bool changes = is_next && crd % 10 == 0;
    std::string fields = fmt::format(
        "name: {{type: string, pattern: '^[a-z]{{1,{}}}$'}}, size: {{type: integer, "
        "x-kubernetes-validations: [{}]}}",
        changes ? 40 : 63, changes ? "{rule: self % 2 == 0}" : "");
    for (int i = 0; i < 100; ++i)
      fields += fmt::format(", field{}: {{type: string, description: {}}}", i,
                            std::string(150, is_next ? 'd' : 'e'));
    files.write_file(fmt::format("{}/{}.yaml", directory, crd),
                     to_yaml(testing::make_crd(fmt::format("g{}.example.com", crd), "Widget",
                                               {{"v1", fields}}, "v1")));
  }
  return files.get_path(directory);
}

void compare_check_tools(const std::string& name, const std::string& before,
                         const std::string& after, const std::string& crdify) {
  const testing::TemporaryDirectory files;
  std::map<std::string, std::string> old_files;
  for (const schema::Manifest& it :
       value_or_throw(schema::read_manifests(std::vector<std::string>{before})).crds)
    old_files[it.crd.get_name()] = it.file;
  std::vector<std::string> pairs;
  for (const schema::Manifest& it :
       value_or_throw(schema::read_manifests(std::vector<std::string>{after})).crds) {
    if (!old_files.contains(it.crd.get_name())) continue;
    for (const std::string& file : {old_files[it.crd.get_name()], it.file})
      pairs.push_back("file://" + std::filesystem::absolute(file).string());
  }
  const auto run_crdsmith = [&] {
    return measure_process({kCrdsmith, "check", before, after, "--fail-on", "none"});
  };
  const auto run_peer = [&] {
    if (!crdify.empty()) {
      std::vector<std::string> loop = {
          "sh", "-c",
          R"(peer=$1; shift; while [ $# -gt 0 ]; do "$peer" "$1" "$2"; shift 2; done; true)", "sh",
          crdify};
      loop.append_range(pairs);
      return measure_process(loop);
    }
    const Clock::time_point start = Clock::now();
    value_or_throw(read_documents(std::vector<std::string>{before, after}));
    return Cost{std::chrono::duration<double>(Clock::now() - start).count()};
  };
  const auto costs = compare_costs(kCheckRoundCount, {run_crdsmith, run_peer});
  print_row(fmt::format("`check`, {}, {}", format_count(pairs.size() / 2, "pair"), name), costs[0],
            crdify.empty() ? "Parsing both sides, library" : "crdify", costs[1]);
}

}  // namespace

void measure_check(const std::vector<std::string>& old_paths,
                   const std::vector<std::string>& new_paths, const std::string& crdify) {
  if (old_paths.size() != new_paths.size()) throw std::runtime_error("each --old needs a --new");
  for (std::size_t i = 0; i < old_paths.size(); ++i)
    compare_check_tools(std::filesystem::path(new_paths[i]).filename(), old_paths[i], new_paths[i],
                        crdify);
  const testing::TemporaryDirectory files;
  if (old_paths.empty())
    compare_check_tools("synthetic", write_synthetic_crds(files, false),
                        write_synthetic_crds(files, true), crdify);
}

}  // namespace crdsmith::bench
