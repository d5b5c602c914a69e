#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "conversion/converter.hpp"
#include "k8s/kubernetes_version.hpp"

namespace crdsmith::conversion {

struct SelfTestOptions {
  std::size_t count = 200;  // The number of objects for each version.
  std::uint32_t seed = 1;
  // Objects are generated for the newest of these releases, and tested on each release that accepts
  // them.
  k8s::KubernetesVersionRange kubernetes_versions;
};

// The results of converting objects from version `from` to `to` and back.
struct RoundTripResult {
  std::string from;
  std::string to;
  std::size_t object_count = 0;     // Zero if no valid object could be generated.
  std::size_t annotated_count = 0;  // The number of objects that needed the annotation.
  std::size_t failure_count = 0;
  Value smallest_failure;  // The smallest failing object. `failure_message` is its error.
  std::string failure_message;
};

// Returns one result for each ordered pair of versions. Tests `examples` as well as generated
// objects.
std::vector<RoundTripResult> run_self_test(const Converter& converter,
                                           const SelfTestOptions& options,
                                           std::span<const Value> examples = {});

}  // namespace crdsmith::conversion
