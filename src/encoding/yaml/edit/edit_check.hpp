#pragma once

#include <optional>
#include <string>

#include "encoding/yaml/edit/yaml_editor.hpp"

namespace crdsmith {

// Compares the source text before and after an edit. Returns a description of the first comment or
// template action that `after` lacks, other than those at `deleted_offsets` of `before`.
std::optional<std::string> find_missing_comment_or_action(
    const SourceLines& before, const SourceLines& after,
    std::span<const std::size_t> deleted_offsets);

}  // namespace crdsmith
