#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <source_location>
#include <string_view>

#include "support/temporary_directory.hpp"
#include "value/value.hpp"

namespace crdsmith::fuzz {

void fuzz_cel(std::string_view input);
void fuzz_field_sets(std::string_view input);
void fuzz_go_mod(std::string_view input);
void fuzz_go_source(std::string_view input);
void fuzz_markers(std::string_view input);
void fuzz_paths(std::string_view input);
void fuzz_review(std::string_view input);
void fuzz_yaml_edits(std::string_view input);

// Aborts if `condition` is false, which makes libFuzzer save the input.
void require_property(bool condition, std::string_view property,
                      std::source_location location = std::source_location::current());

// Returns true if the output of both JSON writers parses back to `value`.
bool is_json_round_trip_exact(const Value& value);

// Writes the file `name` like `files.write_file`, but removes an existing file first, because
// truncation blocks on disk I/O.
std::string recreate_file(const testing::TemporaryDirectory& files, std::string_view name,
                          std::string_view content);

// Splits `input` at lines that contain only @@. Missing parts are empty.
template <std::size_t count>
std::array<std::string_view, count> split_input(std::string_view input) {
  constexpr std::string_view kSeparator = "\n@@\n";
  std::array<std::string_view, count> parts;
  for (std::string_view& part : parts) {
    part = input.substr(0, input.find(kSeparator));
    input.remove_prefix(std::min(input.size(), part.size() + kSeparator.size()));
  }
  return parts;
}

}  // namespace crdsmith::fuzz
