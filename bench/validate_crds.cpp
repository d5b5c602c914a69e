#include "validate_crds.hpp"

#include <fmt/format.h>

#include "corpus.hpp"
#include "input/documents.hpp"
#include "measure.hpp"

namespace crdsmith::bench {
namespace {

void compare_crd_validators(const Corpus& corpus) {
  constexpr int kRoundCount = 3;
  const std::vector<std::string> files =
      testing::value_or_throw(list_files(std::vector<std::string>{corpus.crds}));
  std::vector<std::string> oracle = {get_build_path("crdoracle")};
  oracle.append_range(files);
  const auto costs = compare_costs(
      kRoundCount, {[&] { return measure_process({kCrdsmith, "validate", "-f", corpus.crds}); },
                    [&] { return measure_process(oracle); }});
  print_row(fmt::format("`validate`, {} CRD files of {}, cost included", files.size(), corpus.name),
            costs[0], "Go baseline", costs[1]);
}

}  // namespace

void measure_crd_validation(const std::vector<std::string>& directories) {
  for (const std::string& directory : directories)
    compare_crd_validators(get_corpus_paths(directory));
  if (!directories.empty()) return;
  const testing::TemporaryDirectory files;
  compare_crd_validators(
      write_synthetic_corpus(files, 600,
                             "{rule: 'self.all(a, self.exists_one(b, a.name == b.name))'}, "
                             "{rule: 'self.all(p, p.port != 443 || p.name.endsWith(\"s\"))'}"));
}

}  // namespace crdsmith::bench
