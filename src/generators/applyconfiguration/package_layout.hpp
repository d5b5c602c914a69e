#pragma once

#include <optional>
#include <string_view>

#include "generators/applyconfiguration/model.hpp"
#include "generators/generator.hpp"

namespace crdsmith::generators {

// Returns the names and directories of the code for `source`, without its types. Returns
// `std::nullopt` if its markers disable the generator or have errors, which it reports.
std::optional<ApplyPackage> find_apply_layout(GenerationContext& context, golang::Package& source,
                                              bool matches_controller_gen);

// Warns if the API package lacks the variable that utils.go refers to.
void check_group_version_variable(const ApplyPackage& package);

// Returns whether `path` is not empty and has only the characters of an import path.
bool is_import_path(std::string_view path);

}  // namespace crdsmith::generators
