#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "generators/applyconfiguration/model.hpp"
#include "generators/output_rule.hpp"

// Each `header` parameter is the formatted text before the package clause.
namespace crdsmith::generators {

// Returns a file for each type of `package`.
std::vector<GeneratedFile> write_apply_type_files(const ApplyPackage& package,
                                                  std::string_view header,
                                                  bool matches_controller_gen);

// Returns utils.go for `packages`, which must not be empty and must share their base directory.
GeneratedFile write_apply_utils_file(std::span<const ApplyPackage* const> packages,
                                     std::string_view header);

// Returns internal/internal.go, which embeds `schema`.
GeneratedFile write_apply_schema_file(const ApplyPackage& package, std::string_view schema,
                                      std::string_view header);

}  // namespace crdsmith::generators
