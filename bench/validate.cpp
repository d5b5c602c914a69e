#include <fmt/format.h>

#include <algorithm>

#include "base/thread_pool.hpp"
#include "base/time.hpp"
#include "benchmarks.hpp"
#include "corpus.hpp"
#include "encoding/json/json.hpp"
#include "input/documents.hpp"
#include "measure.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::bench {
namespace {

using testing::value_or_throw;

constexpr std::size_t kValidatedObjectCount = 20'000;
constexpr int kValidateRoundCount = 5;

// Sets additionalProperties to false in `schema`, as kubeconform's own converter does, so that
// kubeconform also rejects unknown fields.
Value forbid_unknown_fields(Value schema) {
  const Value properties = schema["properties"];
  for (const auto& [name, child] : properties.members())
    schema.ensure("properties").ensure(name) = forbid_unknown_fields(child);
  if (schema["items"].is_map()) schema.ensure("items") = forbid_unknown_fields(schema["items"]);
  if (properties.is_map() && !schema["x-kubernetes-preserve-unknown-fields"].is_true())
    schema.ensure("additionalProperties") = false;
  return schema;
}

std::vector<std::string> prepare_kubeconform(const testing::TemporaryDirectory& files,
                                             const Corpus& corpus, const std::string& objects) {
  for (const auto& [crd, location, file] :
       value_or_throw(schema::read_manifests(std::vector<std::string>{corpus.crds})).crds) {
    for (const std::string& version : crd.get_version_names()) {
      Value root = crd.get_version(version)["schema"]["openAPIV3Schema"];
      for (const char* implied : {"apiVersion", "kind", "metadata"})
        root.ensure("properties").ensure(implied) = Value::map();
      files.write_file(fmt::format("schemas/{}/{}_{}.json", crd.get_group(),
                                   to_lowercase(crd.get_kind()), version),
                       to_json(forbid_unknown_fields(root)));
    }
  }
  return {get_build_path("kubeconform"),
          "-n",
          std::to_string(std::max<std::size_t>(4, get_core_count())),
          "-schema-location",
          files.get_path("schemas") + "/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
          objects};
}

void compare_validation_tools(const Corpus& corpus) {
  const testing::TemporaryDirectory files;
  const std::vector<Value> samples = load_valid_samples(corpus);
  const auto command = [](std::vector<std::string> words) {
    return [words = std::move(words)] { return measure_process(words); };
  };
  const auto make_crdsmith_runner = [&](const std::string& objects) {
    return command({kCrdsmith, "validate", "--crds", corpus.crds, "-f", objects});
  };
  const std::string objects =
      files.write_file("objects.yaml", format_renamed_copies(samples, kValidatedObjectCount));
  const std::vector<std::string> baseline = {get_build_path("validate"), corpus.crds, objects};
  if (testing::run_program(baseline).parse_stdout()["valid"] != kValidatedObjectCount)
    throw std::runtime_error("the baseline rejected valid objects");

  std::vector<std::function<Cost()>> candidates = {make_crdsmith_runner(objects),
                                                   command(baseline)};
  // kubeconform applies no defaults, so it rejects some valid objects.
  const std::vector<std::string> peer_command = prepare_kubeconform(files, corpus, objects);
  if (const testing::ProgramOutput output = testing::run_program(peer_command); output.code == 0) {
    candidates.emplace_back(command(peer_command));
  } else {
    fmt::println(stderr, "kubeconform is skipped: {:.300}", output.out + output.err);
  }
  const auto costs = compare_costs(kValidateRoundCount, candidates);
  const std::string workload =
      fmt::format("`validate`, {} objects, {}", kValidatedObjectCount, corpus.name);
  print_row(workload, costs[0], "Go baseline", costs[1]);
  if (costs.size() > 2) print_row(workload, costs[0], "kubeconform", costs[2]);

  const Cost tenfold_cost = make_crdsmith_runner(
      files.write_file("more.yaml", format_renamed_copies(samples, 10 * kValidatedObjectCount)))();
  print_row(fmt::format("`validate`, {} objects, {}", 10 * kValidatedObjectCount, corpus.name),
            tenfold_cost, "Its own rate on a tenth",
            {10 * costs[0].seconds, costs[0].peak_megabytes});

  const std::vector<std::string> crd_files =
      value_or_throw(list_files(std::vector<std::string>{corpus.crds}));
  const auto parse_all_documents = [&] {
    const Clock::time_point start = Clock::now();
    const auto documents = value_or_throw(read_documents(crd_files));
    return Cost{std::chrono::duration<double>(Clock::now() - start).count()};
  };
  std::vector<std::string> cat = {"cat"};
  cat.append_range(crd_files);
  const auto single = compare_costs(
      2 * kValidateRoundCount - 1,
      {make_crdsmith_runner(files.write_file("one.yaml", format_renamed_copies(samples, 1))),
       parse_all_documents, command(cat)});
  const std::string one =
      fmt::format("`validate`, one object, {} files of {}", crd_files.size(), corpus.name);
  print_row(one, single[0], "Parsing the directory, library", single[1]);
  print_row(one, single[0], "`cat` of the directory", single[2]);
}

}  // namespace

void measure_validate(const std::vector<std::string>& directories) {
  for (const std::string& directory : directories)
    compare_validation_tools(get_corpus_paths(directory));
  if (!directories.empty()) return;
  const testing::TemporaryDirectory files;
  compare_validation_tools(write_synthetic_corpus(files, 600, ""));
  compare_validation_tools(
      write_synthetic_corpus(files, 10,
                             "{rule: 'self.all(a, self.exists_one(b, a.name == b.name))'}, "
                             "{rule: 'self.all(p, p.port != 443 || p.name.endsWith(\"s\"))'}"));
}

}  // namespace crdsmith::bench
