#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "soak/scenario.hpp"
#include "support/cluster/dependent.hpp"
#include "support/cluster/widgets.hpp"

namespace crdsmith::testing::soak {

// The dependents of one Widget that no client writes. Thread-safe.
class DependentSet {
 public:
  static constexpr const char* kOwnerName = "owner";

  DependentSet(const ControlPlane& plane, const Widgets& widgets)
      : plane_(plane), widgets_(widgets) {}

  // Creates the Widget, and dependents that each have a second ownerReference.
  void create_objects();
  // Deletes the object that one second ownerReference refers to, which makes the garbage collector
  // look up the Widget. Returns false if all such objects are already deleted.
  bool delete_second_owner();

  // Checks the invariant that each dependent exists and has its ownerReference to the Widget.
  std::vector<std::string> find_violations() const;
  // Deletes the Widget after the upgrade, and returns the dependents that are not
  // garbage-collected.
  std::vector<std::string> find_orphans() const;

 private:
  const ControlPlane& plane_;
  const Widgets& widgets_;
  Value owner_uid_;
  std::vector<Dependent> dependents_;
  std::mutex mutex_;
  std::deque<Dependent> second_owners_;
};

}  // namespace crdsmith::testing::soak
