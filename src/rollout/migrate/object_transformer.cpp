#include "rollout/migrate/object_transformer.hpp"

#include <algorithm>
#include <array>

#include "encoding/json/json.hpp"
#include "value/difference.hpp"

namespace crdsmith::rollout {
namespace {

std::vector<Path> find_differences(const Value& sent, const Value& reply, bool includes_metadata) {
  static const std::array kIgnored = {
      make_path({"apiVersion"}), make_path({"metadata", "managedFields"}),
      make_path({"metadata", "resourceVersion"}), make_path({"metadata", "generation"})};
  std::vector<Path> paths;
  for (Difference& difference : compute_differences(sent, reply)) {
    const auto is_prefix = [&](const Path& path) { return difference.path.starts_with(path); };
    // The server replaces a null by its default.
    const bool is_overwritten =
        !difference.old_value->is_null() && !is_prefix(make_path({"metadata"}));
    if ((includes_metadata || is_overwritten || difference.new_value == nullptr) &&
        std::ranges::none_of(kIgnored, is_prefix)) {
      paths.push_back(std::move(difference.path));
    }
  }
  return paths;
}

}  // namespace

std::string Rewrite::format_body(const fieldpath::ManagedFields& managed_fields) const {
  Value body = object;
  body.ensure("metadata").ensure("managedFields") = fieldpath::to_managed_fields(managed_fields);
  return to_json(body);
}

std::vector<Path> find_lost_fields(const Value& sent, const Value& reply) {
  return find_differences(sent, reply, false);
}

std::vector<Path> find_changed_fields(const Value& sent, const Value& reply) {
  return find_differences(sent, reply, true);
}

}  // namespace crdsmith::rollout
