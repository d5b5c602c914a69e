#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace crdsmith::bench {

// Measures the installation of 80 CRDs, sampled at equal intervals from `crd_directory`. The CRDs
// are synthetic if `crd_directory` is empty.
void measure_install(const std::string& crd_directory);

// Each of `operators` is a project directory, optionally followed by "=" and the value of
// controller-gen's `paths`, which is ./... by default.
void measure_generate(const std::vector<std::string>& operators);

// Each of `directories` contains crds/, and samples/ or examples/. If `directories` is empty, the
// input is synthetic.
void measure_validate(const std::vector<std::string>& directories);

// `old_paths[i]` is compared with `new_paths[i]`; each is a file or a directory. If both lists are
// empty, the input is synthetic. `crdify` is the path of the crdify program, or empty.
void measure_check(const std::vector<std::string>& old_paths,
                   const std::vector<std::string>& new_paths, const std::string& crdify);

// Measures the offline commands on inputs of minimal, typical and ten times typical size, built
// from the last of `directories`.
void measure_growth(const std::vector<std::string>& directories);

void measure_normalize();
void measure_resolve();
void measure_serve();

void measure_network_migration();
void measure_loopback_migration();
void measure_large_migration();

// These functions measure `status` and `upgrade`, whose scan for dependents takes longer in a
// larger cluster.
void measure_many_dependents();
void measure_many_crds();

}  // namespace crdsmith::bench
