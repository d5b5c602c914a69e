#include "conversion/graph/version_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "conversion/steps/step_reader.hpp"

namespace crdsmith::conversion {
namespace {

// A union-find structure over version names.
class DisjointSets {
 public:
  bool are_connected(const std::string& first, const std::string& second) const {
    return find_representative(first) == find_representative(second);
  }
  void merge_sets(const std::string& first, const std::string& second) {
    parents_.emplace(find_representative(first), find_representative(second));
  }

 private:
  std::string find_representative(std::string name) const {
    while (parents_.contains(name)) name = parents_.at(name);
    return name;
  }

  std::map<std::string, std::string> parents_;
};

class VersionGraphBuilder {
 public:
  VersionGraphBuilder(const rules::RuleFile* rules, std::span<const Version> versions)
      : rules_(rules), versions_(versions) {}

  Result<std::vector<VersionEdge>> build_edges() && {
    if (rules_ != nullptr) entries_ = TRY(read_version_steps(*rules_));
    DisjointSets declared;
    for (const VersionSteps& entry : entries_) {
      if (declared.are_connected(entry.from, entry.to)) {
        return make_bad_input_error(
            fmt::format("{}: {} already converts to {}", entry.location, entry.from, entry.to),
            "steps run both ways and chain, so remove this entry");
      }
      declared.merge_sets(entry.from, entry.to);
    }
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (const Version* start = find_version(entries_[index].from))
        TRY(extend_route(*start, {{index, Direction::Forward}}));
    }
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (const Version* start = find_version(entries_[index].to))
        TRY(extend_route(*start, {{index, Direction::Backward}}));
    }
    TRY(connect_remaining_versions());
    return std::move(edges_);
  }

 private:
  using Route = std::vector<std::pair<std::size_t, Direction>>;

  const Version* find_version(const std::string& name) const {
    const auto version = std::ranges::find(versions_, name, &Version::name);
    return version != versions_.end() ? &*version : nullptr;
  }

  // Extends `route` through versions that the CRD no longer defines, and adds an edge at each
  // defined version that it reaches.
  Result<> extend_route(const Version& start, const Route& route) {
    const auto [last, direction] = route.back();
    const std::string& end =
        direction == Direction::Forward ? entries_[last].to : entries_[last].from;
    if (const Version* version = find_version(end))
      return connected_.are_connected(start.name, end) ? Result<>()
                                                       : add_edge(start, *version, route);
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (index == last || (entries_[index].from != end && entries_[index].to != end)) continue;
      Route extended = route;
      extended.emplace_back(index,
                            entries_[index].from == end ? Direction::Forward : Direction::Backward);
      TRY(extend_route(start, extended));
    }
    return {};
  }

  Result<> add_edge(const Version& from, const Version& to, const Route& route) {
    std::vector<DirectedStep> steps;
    for (const auto& [index, direction] : route) {
      Steps entry_steps = TRY(read_entry_steps(*rules_, index));
      if (direction == Direction::Backward) std::ranges::reverse(entry_steps);
      for (auto& step : entry_steps) steps.emplace_back(std::move(step), direction);
    }
    const std::string& location =
        route.empty() ? from.crd.get_name() : entries_[route[0].first].location;
    edges_.push_back(TRY(VersionEdge::create(from, to, std::move(steps), location)));
    connected_.merge_sets(from.name, to.name);
    return {};
  }

  Result<> connect_remaining_versions() {
    std::vector<std::tuple<const Version*, const Version*, Error>> failures;
    for (std::size_t distance = 1; distance < versions_.size(); ++distance) {
      for (std::size_t index = 0; index + distance < versions_.size(); ++index) {
        const Version& from = versions_[index];
        const Version& to = versions_[index + distance];
        if (connected_.are_connected(from.name, to.name)) continue;
        if (Result<> added = add_edge(from, to, {}); !added)
          failures.emplace_back(&from, &to, std::move(added).error());
      }
    }
    for (auto& [from, to, error] : failures) {
      if (connected_.are_connected(from->name, to->name)) continue;
      for (const VersionSteps& entry : entries_) {
        const std::string& name = find_version(entry.from) == nullptr ? entry.from : entry.to;
        if (find_version(name) == nullptr)
          error.hint +=
              fmt::format("; {} names {}, which no CRD here defines", entry.location, name);
      }
      return std::unexpected(std::move(error));
    }
    return {};
  }

  const rules::RuleFile* rules_;
  std::span<const Version> versions_;
  std::vector<VersionSteps> entries_;
  DisjointSets connected_;
  std::vector<VersionEdge> edges_;
};

}  // namespace

Result<std::vector<VersionEdge>> build_version_graph(const rules::RuleFile* rules,
                                                     std::span<const Version> versions) {
  return VersionGraphBuilder(rules, versions).build_edges();
}

}  // namespace crdsmith::conversion
