#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "input/input_file.hpp"
#include "value/value.hpp"

namespace crdsmith {

// How a large List divides into ranges of items that can be parsed separately.
struct ListLayout {
  struct Range {
    std::size_t offset = 0;
    std::size_t length = 0;
    // The position at which `prefix` must start so that the parsed items have their positions in
    // the file.
    Position prefix_position;
  };

  // `prefix`, the lines of one range and `suffix` form a List of the same type.
  std::string prefix;
  std::string suffix;
  std::vector<Range> ranges;
  InputWindow rest;  // The text after the List.
};

struct ListScan {
  std::optional<ListLayout> layout;
  // If the document cannot be split into its items, a lower bound for the number of the line that
  // prevents the split.
  std::uint32_t indivisible_line = 0;
};

// Whether `text` starts with a document whose first item is inside `text`.
bool may_start_list(std::string_view text);

// Scans the entire first document of `window`, because kubectl writes `kind` after `items`.
// `may_start_list` must be true for `window.text`. Parses only the text outside the items, and the
// ranges that may contain a YAML alias.
Result<ListScan> scan_list(InputWindow window);

}  // namespace crdsmith
