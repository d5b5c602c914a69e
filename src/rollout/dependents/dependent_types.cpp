#include "rollout/dependents/dependent_types.hpp"

#include <algorithm>
#include <array>

#include "base/option_name.hpp"
#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"

namespace crdsmith::rollout {
namespace {

bool is_garbage_collected(const client::ServedType& type) {
  const bool is_event =
      type.resource.plural == "events" && (type.group.empty() || type.group == "events.k8s.io");
  return !is_event &&
         std::ranges::all_of(std::array{"delete", "list", "watch"}, [&](const char* verb) {
           return std::ranges::contains(type.verbs, verb);
         });
}

}  // namespace

Result<client::Discovery> select_dependent_types(client::Discovery discovery,
                                                 const std::vector<std::string>& dependent_types) {
  if (dependent_types.empty() || dependent_types == std::vector<std::string>{"all"}) {
    std::erase_if(discovery.types, std::not_fn(is_garbage_collected));
    // The metrics APIs are often unavailable, and store no objects.
    std::erase_if(discovery.stale_api_versions, [](const std::string& api_version) {
      return k8s::parse_api_version(api_version).group.ends_with("metrics.k8s.io");
    });
    return discovery;
  }
  client::Discovery selected;
  for (const std::string& name : dependent_types) {
    auto type = client::find_type(discovery.types, name);
    if (!type) {
      return make_bad_input_error(
          format_option("dependents") + ": " + type.error().message,
          name == "all" || name == "none" ? "give " + name + " alone" : type.error().hint);
    }
    if (!std::ranges::contains(selected.types, type->get_full_name(),
                               &client::ServedType::get_full_name)) {
      selected.types.push_back(*std::move(type));
    }
  }
  return selected;
}

}  // namespace crdsmith::rollout
