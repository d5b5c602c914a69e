#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/temporary_directory.hpp"
#include "value/value.hpp"

namespace crdsmith::bench {

// The paths of one project's CRDs and sample objects.
struct Corpus {
  std::string name;
  std::string crds;
  std::string samples;
};

// `directory` contains crds/, and samples/ or examples/.
Corpus get_corpus_paths(const std::filesystem::path& directory);
Corpus write_synthetic_corpus(const testing::TemporaryDirectory& files, int kind_count,
                              std::string_view rules);

// Returns only the valid objects of `corpus`, because the compared tools exit early on some errors.
std::vector<Value> load_valid_samples(const Corpus& corpus);

// Returns `count` YAML documents that cycle through `samples`, each with a unique name.
std::string format_renamed_copies(const std::vector<Value>& samples, std::size_t count);

}  // namespace crdsmith::bench
