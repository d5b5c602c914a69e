#include "rollout/cluster/snapshot.hpp"

#include <algorithm>

#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"
#include "value/difference.hpp"

namespace crdsmith::rollout {

const Value* Snapshot::find_version(std::string_view version) const {
  if (k8s::get_version(object) == version) return &object;
  const auto other = others.find(std::string(version));
  return other != others.end() ? &other->second : nullptr;
}

std::vector<const Value*> Snapshot::find_stored_representations(
    const std::vector<std::string>& stored_versions) const {
  std::vector<const Value*> candidates;
  for (const std::string& version : stored_versions) {
    if (const Value* form = find_version(version)) candidates.push_back(form);
  }
  std::vector<const Value*> forms;
  for (const Value* form : candidates) {
    const auto has_more_fields = [&](const Value* other) {
      return other != form &&
             std::ranges::any_of(compute_differences(*other, *form), [](const Difference& field) {
               return field.new_value == nullptr;
             });
    };
    if (std::ranges::none_of(candidates, has_more_fields)) forms.push_back(form);
  }
  if (forms.empty()) forms.push_back(&object);
  return forms;
}

}  // namespace crdsmith::rollout
