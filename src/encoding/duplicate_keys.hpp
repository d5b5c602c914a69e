#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith {

inline constexpr std::string_view kIgnoredTextMessage =
    "the document ends here, and kubectl ignores the text up to the next ---";

// Records the input that kubectl silently discards: all but the last of a map's duplicate keys, and
// text after the end of a document. A parser without a collector returns an error for both.
class DuplicateKeyCollector {
 public:
  struct Location {
    Path path;
    Position position;
  };

  void remove_overridden_members(std::vector<Member>& members);

  // Returns the location of each member inside `value` that overrode a duplicate key.
  std::vector<Location> find_duplicates(const Value& value) const;

  void add_ignored_text(Position position) { ignored_texts_.push_back(position); }
  // Returns the start position of each ignored text after a document, in source order.
  const std::vector<Position>& get_ignored_texts() const { return ignored_texts_; }

 private:
  void collect_duplicates(const Value& value, Path& path, std::vector<Location>& locations) const;

  std::set<std::tuple<std::uint32_t, std::uint32_t, std::string>> retained_keys_;
  std::vector<Position> ignored_texts_;
};

}  // namespace crdsmith
