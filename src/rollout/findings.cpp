#include "rollout/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace crdsmith::rollout {
namespace {

Path replace_indexes_with_wildcards(const Path& path) {
  Path pattern;
  for (const Path::Step& step : path.get_steps()) {
    pattern.push_step(std::holds_alternative<std::size_t>(step) ? Path::Wildcard() : step);
  }
  return pattern;
}

// The server quotes the object's name in most of its errors.
std::string remove_object_name(const Finding& finding) {
  const std::string name = finding.object.substr(finding.object.find('/') + 1);
  return replace_all(finding.message, fmt::format("\"{}\"", name), "");
}

int get_sort_rank(const FindingGroup& group) {
  if (group.path.starts_with(make_path({"spec"}))) return 0;
  return group.path.starts_with(make_path({"status"})) ? 2 : 1;
}

}  // namespace

Path make_path(std::initializer_list<const char*> keys) {
  Path path;
  for (const char* key : keys) path.push_step(key);
  return path;
}

std::string FindingGroup::to_string() const {
  return fmt::format("{}{}{} ({}: {}{})", path.to_string(), path.empty() ? "" : ": ", message,
                     format_count(object_count, "object"), join_strings(examples),
                     examples.size() < object_count ? ", ..." : "");
}

void Findings::add(std::span<const Finding> findings) {
  std::set<const FindingGroup*> counted_groups;
  std::set<Finding::Kind> counted_kinds;
  for (const Finding& finding : findings) {
    if (counted_kinds.insert(finding.kind).second) ++object_counts_[finding.kind];
    add_listed_finding(finding);
    const Path path = replace_indexes_with_wildcards(finding.path);
    const std::string cause = path.empty() ? remove_object_name(finding) : "";
    FindingGroup& group =
        groups_.try_emplace({path, finding.kind, cause}, finding.kind, path).first->second;
    ++group.finding_count;
    if (!counted_groups.insert(&group).second) continue;
    ++group.object_count;
    const auto position = std::ranges::lower_bound(group.examples, finding.object);
    if (position == group.examples.begin()) group.message = finding.message;
    group.examples.insert(position, finding.object);
    if (group.examples.size() > FindingGroup::kMaxExampleCount) group.examples.pop_back();
  }
}

void Findings::merge(const Findings& other) {
  for (const Finding& finding : other.listed_) add_listed_finding(finding);
  for (const auto& [kind, count] : other.object_counts_) {
    object_counts_[kind] = std::max(object_counts_[kind], count);
  }
  for (const auto& [key, group] : other.groups_) {
    FindingGroup& merged = groups_.try_emplace(key, group).first->second;
    if (group.finding_count > merged.finding_count) merged = group;
  }
}

void Findings::add_listed_finding(const Finding& finding) {
  std::size_t& count = listed_counts_[finding.kind];
  if (count < kMaxListedPerKind && listed_.insert(finding).second) ++count;
}

std::vector<FindingGroup> Findings::get_groups() const {
  std::vector<FindingGroup> groups(std::from_range, groups_ | std::views::values);
  std::ranges::stable_sort(groups, {}, get_sort_rank);
  return groups;
}

std::size_t Findings::count(Finding::Kind kind) const {
  std::size_t count = 0;
  for (const auto& [key, group] : groups_) count += group.kind == kind ? group.finding_count : 0;
  return count;
}

std::size_t Findings::count_objects(Finding::Kind kind) const {
  return object_counts_.contains(kind) ? object_counts_.at(kind) : 0;
}

std::size_t Findings::count_all_findings() const {
  std::size_t count = 0;
  for (const auto& [key, group] : groups_) count += group.finding_count;
  return count;
}

}  // namespace crdsmith::rollout
