#include <fmt/format.h>

#include "fuzz/targets.hpp"
#include "k8s/formats/characters.hpp"
#include "validation/object/compiled_rule.hpp"
#include "value/path.hpp"

namespace crdsmith::fuzz {
namespace {

void check_path(const Path& path) {
  require_property(Path::parse(path.to_string()) == path, "a formatted path round-trips");
  require_property(path.starts_with(path) && path.overlaps_pattern(path), "a path overlaps itself");
}

// Checks `text`, as the fieldPath of a CEL validation rule, against nested maps that accept any
// key.
void check_field_path(std::string_view text) {
  static const schema::Schema kMaps = [] {
    schema::Schema node;
    for (int depth = 0; depth < 8; ++depth)
      node = {.additional_properties = std::make_shared<const schema::Schema>(node)};
    return node;
  }();
  const auto path = validation::resolve_field_path(text, kMaps);
  if (!path) return;
  std::string quoted;
  for (const std::string& key : path->keys) {
    // The API server treats every quote after a backslash as escaped.
    if (key.ends_with('\\')) return;
    quoted += fmt::format("['{}']", replace_all(replace_all(key, "\\", "\\\\"), "'", "\\'"));
  }
  const auto again = validation::resolve_field_path(quoted, kMaps);
  require_property(again && again->keys == path->keys && again->text == path->text,
                   "quoting the keys of a fieldPath names the same field");
}

}  // namespace

// Input parts: two paths, which are also used as keys.
void fuzz_paths(std::string_view input) {
  const auto [first, second] = split_input<2>(input);
  const auto one = Path::parse(first);
  const auto other = Path::parse(second);
  if (one) check_path(*one);
  if (one && other) {
    require_property(!one->starts_with(*other) ||
                         (one->overlaps_pattern(*other) && other->overlaps_pattern(*one)),
                     "a path overlaps its prefix");
  }
  if (formats::is_utf8(input))
    check_path(one.value_or(Path()).append_keys(
        std::vector<std::string>{std::string(first), std::string(second)}));
  check_field_path(first);
}

}  // namespace crdsmith::fuzz
