#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "soak/cluster.hpp"
#include "support/cluster/policies.hpp"
#include "support/cluster/widgets.hpp"

// Cluster state that a schedule creates to exercise the preflight checks.
namespace crdsmith::testing::soak {

// Objects near etcd's size limit are in this namespace, so that not every check has to read them.
inline constexpr const char* kLargeObjectNamespace = "kube-public";

// Creates or replaces the Widget "large", with a note of `byte_count` bytes, and returns its size
// in etcd.
std::size_t write_large_object(const ControlPlane& plane, const Widgets& widgets,
                               std::size_t byte_count);
// Checks the Widget "large" after the upgrade, and returns the violations.
std::vector<std::string> check_large_object(const Widgets& widgets, std::size_t byte_count);

// Installs a MutatingAdmissionPolicy that applies the JSON patch `operation`, in CEL, to each
// update of the Widget "owner". Returns once both API servers enforce it.
std::unique_ptr<AdmissionPolicy> install_mutating_policy(Cluster& cluster, const Widgets& widgets,
                                                         const std::string& operation);
void remove_mutating_policy(Cluster& cluster, const Widgets& widgets,
                            std::unique_ptr<AdmissionPolicy> policy);

// Creates a user with the documented permissions of `upgrade`, except those on `omitted_resource`.
std::string create_restricted_user(const ControlPlane& plane, const Widgets& widgets,
                                   const std::string& omitted_resource = {});

}  // namespace crdsmith::testing::soak
