#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "rollout/findings.hpp"

namespace crdsmith::rollout {

// The findings of one object.
class ObjectFindings {
 public:
  // For a data loss finding, `version` is the version that contains the lost data. Several versions
  // often contain the same field, so a second finding with the same kind and path is ignored.
  void add(Finding finding, const std::string& version = {}) {
    if (!finding.path.empty() && !locations_.emplace(finding.kind, finding.path).second) return;
    findings_.push_back(std::move(finding));
    versions_.push_back(version);
  }

  void add_all_findings(const ObjectFindings& other, bool includes_data_loss) {
    for (std::size_t i = 0; i < other.findings_.size(); ++i) {
      if (includes_data_loss || !is_data_loss(other.findings_[i].kind)) {
        add(other.findings_[i], other.versions_[i]);
      }
    }
  }

  const std::vector<Finding>& get_all() const { return findings_; }
  bool has_kind(Finding::Kind kind) const {
    return std::ranges::contains(findings_, kind, &Finding::kind);
  }
  bool has_data_loss() const {
    return std::ranges::any_of(findings_, is_data_loss, &Finding::kind);
  }

  // Returns the versions through which the object must be backed up.
  std::set<std::string> get_backup_versions() const {
    std::set<std::string> versions;
    for (std::size_t i = 0; i < findings_.size(); ++i) {
      if (is_data_loss(findings_[i].kind)) versions.insert(versions_[i]);
    }
    return versions;
  }

 private:
  std::vector<Finding> findings_;
  std::vector<std::string> versions_;  // One version for each finding.
  std::set<std::pair<Finding::Kind, Path>> locations_;
};

}  // namespace crdsmith::rollout
