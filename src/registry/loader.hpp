#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "registry/crd_registry.hpp"

namespace crdsmith::registry {

// Files, directories, or "-" for standard input.
struct RegistryInputs {
  std::vector<std::string> crds;
  std::vector<std::string> rules;
};

enum class SourceGrouping : std::uint8_t {
  SingleSource,
  // Each CRD input is a source, so that two can have different releases of one CRD.
  SourcePerInput,
};

// Parses all inputs. Fails if a source has no CRD.
Result<CrdRegistry> load_registry(const RegistryInputs& inputs, SourceGrouping grouping);

// Loads a registry with a single source, and calls `CrdRegistry::check_field_rules`.
Result<CrdRegistry> load_checked_registry(const RegistryInputs& inputs);

}  // namespace crdsmith::registry
