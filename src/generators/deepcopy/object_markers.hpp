#pragma once

#include <string>
#include <vector>

#include "markers/collector.hpp"

// The markers that select the types for which DeepCopy methods are generated.
namespace crdsmith::generators::deepcopy {

// A package that contains none of these strings has no selected type.
std::vector<std::string> get_package_keywords();

void register_object_markers(markers::Registry& registry);

struct TypeSelection {
  bool is_enabled = false;
  bool is_runtime_object = false;  // Whether DeepCopyObject is also generated.
};

// Evaluates the markers of `type` and of its package.
TypeSelection get_type_selection(markers::MarkerCollector& collector, const golang::TypeDecl& type);

}  // namespace crdsmith::generators::deepcopy
