#pragma once

#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "markers/definition.hpp"

namespace crdsmith::markers {

// The markers that generators have registered. Pointers to definitions remain valid as more are
// added. A `text` parameter is the text of a marker after its "+".
class Registry {
 public:
  // Keeps the first definition of a name, so that generators can share markers.
  void add_definition(MarkerDefinition definition);
  // Reports each unregistered marker that starts with `prefix` as unknown, even if no registered
  // marker has a similar name.
  void reserve_namespace(std::string prefix) { reserved_prefix_ = std::move(prefix); }
  // A root package is kept in memory only if its source contains a registered keyword.
  void add_package_keywords(const std::vector<std::string>& keywords);

  // Returns the definitions, sorted by name.
  auto get_definitions() const { return std::views::values(definitions_); }
  const std::vector<std::string>& get_package_keywords() const { return package_keywords_; }

  // Returns null if `text` is not a registered marker.
  const MarkerDefinition* find_definition(std::string_view text) const;
  // Returns whether `text` belongs to another tool, or to a generator that is not registered.
  bool is_ignored(std::string_view text) const;
  bool is_in_reserved_namespace(std::string_view text) const;

 private:
  std::map<std::string, MarkerDefinition, std::less<>> definitions_;
  std::string reserved_prefix_;
  std::vector<std::string> package_keywords_;
};

// Returns whether the marker `name` belongs to another tool or to a generator other than crd.
bool is_non_crd_marker(std::string_view name);

}  // namespace crdsmith::markers
