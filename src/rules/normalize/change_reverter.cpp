#include "rules/normalize/change_reverter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "encoding/json/json.hpp"
#include "rules/lookup.hpp"
#include "rules/normalize/revert.hpp"
#include "schema/walk.hpp"
#include "value/difference.hpp"

namespace crdsmith::rules {
namespace {

using Items = std::span<const Value>;
// For each original item, its index in the reconciled list.
using Matches = std::vector<std::optional<std::size_t>>;

// Items with equal identities match in order, so their values are not swapped.
void match_by_identity(Items original, Items reconciled,
                       const std::function<std::string(const Value&)>& get_identity,
                       Matches& matches, std::vector<bool>& is_matched) {
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t j = 0; j < reconciled.size(); ++j) {
    if (!is_matched[j]) unmatched.emplace(get_identity(reconciled[j]), j);
  }
  for (std::size_t i = 0; i < original.size(); ++i) {
    if (matches[i]) continue;
    const std::string expected = get_identity(original[i]);
    const auto match = unmatched.lower_bound(expected);
    if (match == unmatched.end() || match->first != expected) continue;
    matches[i] = match->second;
    is_matched[match->second] = true;
    unmatched.erase(match);
  }
}

// Returns whether `first` and `second` differ in a scalar field that is not in `changed`.
bool has_different_scalar(const Value& first, const Value& second,
                          const std::vector<std::string>& changed) {
  return std::ranges::any_of(first.members(), [&](const Member& member) {
    const Value& second_value = second[member.key];
    return !std::ranges::contains(changed, member.key) && !second_value.is_null() &&
           !second_value.is_map() && !second_value.is_list() && second_value != member.value;
  });
}

// Returns "PATH=VALUE" for each string of `item` that is not inside a list.
std::vector<std::string> collect_strings(const Value& item) {
  std::vector<std::string> strings;
  schema::walk_value(
      item, &schema::Schema::get_untyped_schema(), {},
      [&](const schema::FieldPath& field_path, const Value& part, const schema::Schema*) {
        if (part.is_string()) strings.push_back(field_path.to_dotted_string() + "=" + part.text());
        return part.is_map();
      });
  return strings;
}

// Matches each original item with the only reconciled item that contains all of the original item's
// values. Only the reconciled items that contain the original item's least frequent string are
// compared.
void match_by_values(Items original, Items reconciled, Matches& matches,
                     std::vector<bool>& is_matched) {
  using Indexes = std::vector<std::size_t>;
  Indexes unmatched;
  std::unordered_map<std::string, Indexes> indexes_by_string;
  for (std::size_t j = 0; j < reconciled.size(); ++j) {
    if (is_matched[j]) continue;
    unmatched.push_back(j);
    for (std::string& text : collect_strings(reconciled[j]))
      indexes_by_string[std::move(text)].push_back(j);
  }
  for (std::size_t i = 0; i < original.size(); ++i) {
    if (matches[i]) continue;
    const Indexes* candidates = &unmatched;
    for (const std::string& text : collect_strings(original[i])) {
      if (const Indexes& indexes = indexes_by_string[text]; indexes.size() < candidates->size())
        candidates = &indexes;
    }
    const auto contains_original = [&](std::size_t j) {
      return !is_matched[j] && compute_differences(original[i], reconciled[j]).empty();
    };
    const auto match = std::ranges::find_if(*candidates, contains_original);
    const auto is_second_match = [&](std::size_t j) { return j != *match && contains_original(j); };
    if (match == candidates->end() || std::any_of(match, candidates->end(), is_second_match))
      continue;
    matches[i] = *match;
    is_matched[*match] = true;
  }
}

Matches match_items(Items original, Items reconciled, const std::vector<std::string>& keys,
                    const std::vector<std::string>& changed) {
  Matches matches(original.size());
  std::vector<bool> is_matched(reconciled.size());
  match_by_identity(original, reconciled, to_json, matches, is_matched);
  if (!keys.empty()) {
    const auto get_identity = [&](const Value& item) {
      std::string text;
      for (const std::string& key : keys) text += to_json(item[key]) + ",";
      return text;
    };
    match_by_identity(original, reconciled, get_identity, matches, is_matched);
    return matches;
  }
  match_by_values(original, reconciled, matches, is_matched);
  if (original.size() == 1 && reconciled.size() == 1 &&
      !has_different_scalar(original[0], reconciled[0], changed))
    matches[0] = 0;
  return matches;
}

class ChangeReverter {
 public:
  ChangeReverter(Value normalized, const schema::Schema& schema, Value& reconciled,
                 k8s::KubernetesVersionRange kubernetes_versions)
      : original_(std::move(normalized)),
        schema_(schema),
        reconciled_(reconciled),
        kubernetes_versions_(kubernetes_versions) {}

  // Reverts `group` in `original_` too, so that the two objects always use the same field names.
  Result<> revert_group(std::span<const Change> group) {
    const Change& change = group.back();
    Value* original = &original_;
    Value* reconciled = &reconciled_;
    const schema::Schema* schema = &schema_;
    Path path;
    for (const Path::Step& step : change.scope.get_steps()) {
      if (const auto* key = std::get_if<std::string>(&step)) {
        original = original->find(*key);
        if (reconciled != nullptr)
          reconciled = (*reconciled)[*key].is_null() ? nullptr : reconciled->find(*key);
        schema = &get_member_schema(*schema, *key);
      } else {
        const std::size_t index = std::get<std::size_t>(step);
        const bool is_innermost = &step == &change.scope.get_steps().back();
        const std::vector<std::string>& keys =
            schema->list_keys.empty() && is_innermost ? *change.list_keys : schema->list_keys;
        if (reconciled != nullptr)
          reconciled =
              TRY(find_reconciled_item(path, index, *original, *reconciled, keys, change.keys));
        original = &original->items()[index];
        schema = &schema->get_item_schema();
      }
      path.push_step(step);
    }
    if (reconciled != nullptr) {
      TRY(revert_group_preserving_updates(group, {path, *schema, *original}, kubernetes_versions_,
                                          *reconciled));
    } else if (group.front().before) {
      removed_paths_.insert(path.to_string());
    }
    revert_changes(group, *original);
    return {};
  }

  std::vector<std::string> get_removed_paths() const {
    return {removed_paths_.begin(), removed_paths_.end()};
  }

 private:
  struct ListMatch {
    Matches matches;
    bool is_ambiguous = false;  // An unmatched item may have been edited rather than removed.
  };

  // Returns nullptr if the item was removed.
  Result<Value*> find_reconciled_item(Path list, std::size_t index, const Value& original,
                                      Value& reconciled, const std::vector<std::string>& keys,
                                      const std::vector<std::string>& changed) {
    auto& [matches, is_ambiguous] = list_matches_[{list, keys}];
    if (matches.size() != original.items().size()) {
      matches = match_items(original.items(), reconciled.items(), keys, changed);
      const auto matched = std::ranges::count_if(matches, &std::optional<std::size_t>::has_value);
      is_ambiguous = keys.empty() && std::cmp_less(matched, reconciled.items().size());
    }
    if (const auto match = matches[index]) return &reconciled.items()[*match];
    if (!is_ambiguous) return nullptr;
    list.push_step(index);
    return make_refused_error(
        fmt::format("cannot determine which item of the reconciled object corresponds to {}",
                    list.to_string()),
        "name the field that identifies an item with key: in the rule");
  }

  Value original_;
  const schema::Schema& schema_;
  Value& reconciled_;
  std::map<std::pair<Path, std::vector<std::string>>, ListMatch> list_matches_;
  std::set<std::string> removed_paths_;
  k8s::KubernetesVersionRange kubernetes_versions_;
};

}  // namespace

Result<std::vector<std::string>> revert_normalization(
    std::span<const Change> changes, Value normalized, const schema::Schema& schema,
    Value& reconciled, k8s::KubernetesVersionRange kubernetes_versions) {
  ChangeReverter reverter(std::move(normalized), schema, reconciled, kubernetes_versions);
  const auto is_same_group = [](const Change&, const Change& next) { return next.continues_group; };
  for (const auto group : changes | std::views::chunk_by(is_same_group) | std::views::reverse)
    TRY(reverter.revert_group(group));
  return reverter.get_removed_paths();
}

}  // namespace crdsmith::rules
