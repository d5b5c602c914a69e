#pragma once

#include <string>
#include <vector>

#include "registry/loader.hpp"

namespace crdsmith::operations {

// Returns whether `live` can be a live state: it has a spec, or it is an object with a kind.
bool is_live_object(const Value& live);

struct ResolveRequest {
  registry::RegistryInputs definitions;
  std::string object_file;
  // An object whose spec is the live state, or a Terraform state. Empty until the resource exists.
  std::string live_file;
  std::string terraform_address;  // Selects the resource in a Terraform state.
  std::vector<std::string> terraform_schema_inputs;
  rules::ResolveOptions options;
};

// Overlays the user-owned fields of `request.object_file` on the state in `request.live_file`.
Result<rules::Resolution> resolve_object(const ResolveRequest& request);

}  // namespace crdsmith::operations
