#include "rollout/apply/set_file.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "input/documents.hpp"

namespace crdsmith::rollout {
namespace {

using StringMap = std::map<std::string, std::string>;

class SetReader {
 public:
  explicit SetReader(const Document& document) : document_(document) {}

  Result<std::vector<SetGroup>> read_groups() const {
    const Value& root = document_.root;
    if (root["apiVersion"].text() != "crdsmith/v1" || root["kind"].text() != "Set") {
      return make_error(root, "this is not a set file",
                        "start it with apiVersion: crdsmith/v1 and kind: Set");
    }
    TRY(check_keys(root, {"apiVersion", "kind", "groups"}));
    if (root["groups"].items().empty()) return make_error(root, "groups must be a list of groups");
    std::vector<SetGroup> groups;
    for (const Value& item : root["groups"].items()) groups.push_back(TRY(read_group(item)));
    return groups;
  }

 private:
  std::unexpected<Error> make_error(const Value& at, std::string_view problem,
                                    std::string hint = {}) const {
    return make_bad_input_error(
        fmt::format("{}: {}", format_location(document_.file, at.position()), problem),
        std::move(hint));
  }

  Result<> check_keys(const Value& map, const std::vector<std::string>& known) const {
    for (const auto& [key, value] : map.members()) {
      if (std::ranges::contains(known, key)) continue;
      return make_error(value, "unknown key " + key,
                        suggest_name(key, known, "use " + join_strings(known)));
    }
    return {};
  }

  Result<std::vector<std::string>> read_string_list(const Value& group,
                                                    std::string_view key) const {
    const Value& list = group[key];
    if (!list.is_null() &&
        (!list.is_list() || !std::ranges::all_of(list.items(), &Value::is_string))) {
      return make_error(list, fmt::format("{} must be a list of strings", key));
    }
    return list.texts();
  }

  Result<StringMap> read_string_map(const Value& group, std::string_view key) const {
    const Value& map = group[key];
    if (!map.is_null() && !map.is_map())
      return make_error(map, fmt::format("{} must be a map", key));
    StringMap strings;
    for (const auto& [name, value] : map.members()) {
      if (!value.is_string()) {
        return make_error(value, fmt::format("the value of {} must be a string", name),
                          "put it in quotes");
      }
      strings[name] = value.text();
    }
    return strings;
  }

  Result<SetGroup> read_group(const Value& item) const {
    TRY(check_keys(item, {"name", "crds", "features", "labels", "annotations", "helmRelease"}));
    SetGroup group{item["name"].text(), format_location(document_.file, item.position())};
    group.crds = TRY(read_string_list(item, "crds"));
    group.features = TRY(read_string_list(item, "features"));
    group.common_metadata.labels = TRY(read_string_map(item, "labels"));
    group.common_metadata.annotations = TRY(read_string_map(item, "annotations"));
    group.common_metadata.helm_release = item["helmRelease"].text();
    if (group.name.empty() || group.crds.empty())
      return make_error(item, "a group needs a name and crds");
    if (!item["helmRelease"].is_null() && !is_helm_release(group.common_metadata.helm_release)) {
      return make_error(item["helmRelease"], "helmRelease must be NAMESPACE/NAME");
    }
    return group;
  }

  const Document& document_;
};

Result<> add_group_metadata(CommonMetadata& common_metadata, const SetGroup& group,
                            const std::string& crd) {
  const auto set = [&](std::string& current, bool is_new, const std::string& value,
                       std::string_view what) -> Result<> {
    if (!is_new && current != value) {
      return make_bad_input_error(
          fmt::format("{}: group {} sets {} of {} to \"{}\", but an earlier group to \"{}\"",
                      group.location, group.name, what, crd, value, current),
          "make them agree, or take the CRD out of one");
    }
    current = value;
    return {};
  };
  for (const auto field : {&CommonMetadata::labels, &CommonMetadata::annotations}) {
    for (const auto& [key, value] : group.common_metadata.*field) {
      const auto [entry, is_new] = (common_metadata.*field).try_emplace(key);
      TRY(set(entry->second, is_new, value, key));
    }
  }
  if (group.common_metadata.helm_release.empty()) return {};
  return set(common_metadata.helm_release, common_metadata.helm_release.empty(),
             group.common_metadata.helm_release, "helmRelease");
}

}  // namespace

Result<std::vector<SetGroup>> read_set_file(const std::filesystem::path& file) {
  return parse_set_document(TRY(read_single_document(file)));
}

Result<std::vector<SetGroup>> parse_set_document(const Document& document) {
  return SetReader(document).read_groups();
}

Result<std::map<std::string, CommonMetadata>> enable_groups(
    const std::vector<SetGroup>& groups, const std::vector<std::string>& features,
    const std::vector<std::string>& crds) {
  std::vector<std::string> known;
  for (const SetGroup& group : groups) known.append_range(group.features);
  for (const std::string& feature : features) {
    if (std::ranges::contains(known, feature)) continue;
    return make_bad_input_error(
        fmt::format("{} {}: no group of the set names it", format_option("feature"), feature),
        suggest_name(feature, known, "see the features in the set file"));
  }

  std::map<std::string, CommonMetadata> enabled;
  for (const SetGroup& group : groups) {
    if (!group.features.empty() &&
        std::ranges::find_first_of(group.features, features) == group.features.end()) {
      continue;
    }
    for (const std::string& pattern : group.crds) {
      bool matched = false;
      for (const std::string& crd : crds) {
        if (fnmatch(pattern.c_str(), crd.c_str(), 0) != 0) continue;
        matched = true;
        TRY(add_group_metadata(enabled[crd], group, crd));
      }
      if (!matched) {
        return make_bad_input_error(fmt::format("{}: group {} needs {}, which is not in the input",
                                                group.location, group.name, pattern),
                                    suggest_name(pattern, crds, "add its manifest with -f"));
      }
    }
  }
  return enabled;
}

}  // namespace crdsmith::rollout
