#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/text.hpp"
#include "value/path.hpp"

namespace crdsmith::rollout {

// A result of checking one object, which is reported to the user.
struct Finding {
  enum class Kind : std::uint8_t { LostField, LostOwner, KeptEntry, KeptField, Failure, Invalid };

  Kind kind;
  std::string object;
  Path path;  // Empty if the finding concerns the whole object.
  std::string message;

  auto operator<=>(const Finding&) const = default;
};

inline bool is_data_loss(Finding::Kind kind) {
  return kind == Finding::Kind::LostField || kind == Finding::Kind::LostOwner;
}

// The findings with one cause.
struct FindingGroup {
  static constexpr std::size_t kMaxExampleCount = 3;

  Finding::Kind kind;
  Path path;            // The field path, with [*] in place of each list index.
  std::string message;  // The message of the first example.
  std::size_t finding_count = 0;
  std::size_t object_count = 0;
  std::vector<std::string> examples;  // The names of the first objects in sort order.

  // Returns "PATH: MESSAGE (2 objects: NAME, NAME)".
  std::string to_string() const;
};

// Groups all findings by cause, and stores at most kMaxListedPerKind individual findings of each
// kind, so that memory use is independent of the object count.
class Findings {
 public:
  static constexpr std::size_t kMaxListedPerKind = 1000;

  // Adds the findings of one object.
  void add(std::span<const Finding> findings);
  // Adds `other`, the result of another pass over the same objects. A group that is in both keeps
  // the larger count.
  void merge(const Findings& other);

  const std::set<Finding>& get_listed_findings() const { return listed_; }
  // Returns the groups ordered by path, with `spec` first and `status` last.
  std::vector<FindingGroup> get_groups() const;
  std::size_t count(Finding::Kind kind) const;
  std::size_t count_objects(Finding::Kind kind) const;
  std::size_t count_all_findings() const;

 private:
  void add_listed_finding(const Finding& finding);

  // The last element of the key is the message of a finding without a path.
  std::map<std::tuple<Path, Finding::Kind, std::string>, FindingGroup> groups_;
  std::set<Finding> listed_;
  std::map<Finding::Kind, std::size_t> listed_counts_;
  std::map<Finding::Kind, std::size_t> object_counts_;
};

Path make_path(std::initializer_list<const char*> keys);

}  // namespace crdsmith::rollout
