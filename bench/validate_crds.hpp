#pragma once

#include <string>
#include <vector>

namespace crdsmith::bench {

// Measures the validation of the CRDs in crds/ of each of `directories`, with the API server's Go
// packages as the baseline. If `directories` is empty, the input is synthetic.
void measure_crd_validation(const std::vector<std::string>& directories);

}  // namespace crdsmith::bench
