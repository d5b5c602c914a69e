#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "rollout/apply/selection.hpp"

namespace crdsmith::rollout {

// One group of a set file.
struct SetGroup {
  std::string name;
  std::string location;
  std::vector<std::string> crds;  // Names or shell patterns.
  std::vector<std::string>
      features;  // Any of these features enables the group. If empty, the group is always enabled.
  CommonMetadata common_metadata;
};

Result<std::vector<SetGroup>> read_set_file(const std::filesystem::path& file);
Result<std::vector<SetGroup>> parse_set_document(const Document& document);

// Returns the items of `crds` that `features` enable, with the metadata of all their enabled
// groups.
Result<std::map<std::string, CommonMetadata>> enable_groups(
    const std::vector<SetGroup>& groups, const std::vector<std::string>& features,
    const std::vector<std::string>& crds);

// Like `select_crds` in selection.hpp, with `groups` instead of the set file. If `groups` is empty,
// every CRD is enabled.
Result<std::vector<DesiredCrd>> select_crds(const std::vector<schema::Manifest>& manifests,
                                            const std::vector<SetGroup>& groups,
                                            const Selection& selection,
                                            const std::string& managed_by);

}  // namespace crdsmith::rollout
