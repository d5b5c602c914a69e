#pragma once

#include <string>
#include <vector>

#include "rollout/apply/selection.hpp"

namespace crdsmith::rollout {

// The intermediate CRDs between a live CRD and a desired one. Each has the desired versions and the
// live versions that will be removed.
class Stages {
 public:
  // `outcome` is the desired CRD with the fields that other field managers add to it.
  Stages(const schema::Crd& live, const DesiredCrd& desired, const schema::Crd& outcome);

  const std::vector<std::string>& get_versions_to_remove() const { return versions_to_remove_; }

  // Returns the stage that keeps the live storage version.
  DesiredCrd build_with_new_versions() const;
  // Returns the stage that has the desired storage version, and still serves every live version.
  DesiredCrd build_with_new_storage() const { return with_new_storage_; }
  // Returns the stage that serves only the desired versions, so no client can add a managedFields
  // entry for another version.
  DesiredCrd build_with_unserved_old_versions() const;

 private:
  std::vector<std::string> versions_to_remove_;
  std::vector<std::string> desired_served_versions_;
  std::string old_storage_version_;
  DesiredCrd with_new_storage_;
};

// These return a copy of `crd` with `version` as its storage version, or with exactly the specified
// served versions.
schema::Crd copy_with_storage_version(const schema::Crd& crd, const std::string& version);
schema::Crd copy_with_served_versions(const schema::Crd& crd,
                                      const std::vector<std::string>& versions);

}  // namespace crdsmith::rollout
