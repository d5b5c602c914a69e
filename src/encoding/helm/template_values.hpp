#pragma once

#include <string_view>

#include "base/error.hpp"
#include "encoding/yaml/edit/source_lines.hpp"

namespace crdsmith {

// Converts the documents parsed from a masked template into the template's documents. Each scalar
// or key with an action, each value that standalone actions print, and each key that several
// branches set becomes a templated string. Each syntax node is extended over the standalone actions
// that belong to it. Fails if one branch sets a key twice. `file` is used in error messages.
Result<> restore_template_values(const SourceLines& source, std::string_view file,
                                 ParsedYaml& parsed);

}  // namespace crdsmith
