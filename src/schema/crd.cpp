#include "schema/crd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace crdsmith::schema {
namespace {

const Value& find_item(const Value& list, std::string_view key, const Value& expected) {
  static const Value kNull;
  const auto item =
      std::ranges::find_if(list.items(), [&](auto& it) { return it[key] == expected; });
  return item != list.items().end() ? *item : kNull;
}

// Returns a sort key for `version`. Kubernetes orders stable above beta above alpha above any other
// name, and then by number.
std::tuple<int, int, int> get_version_priority(std::string_view version) {
  if (!version.starts_with('v')) return {};
  version.remove_prefix(1);
  if (const auto major = parse_number<int>(version)) return {3, *major, 0};
  for (int rank = 1; const std::string_view stage : {"alpha", "beta"}) {
    if (const std::size_t stage_offset = version.find(stage);
        stage_offset != std::string_view::npos) {
      const auto major = parse_number<int>(version.substr(0, stage_offset));
      const auto minor = parse_number<int>(version.substr(stage_offset + stage.size()));
      if (major && minor) return {rank, *major, *minor};
    }
    ++rank;
  }
  return {};
}

// spec.preserveUnknownFields disables pruning at every level. The constraints still apply.
Schema disable_pruning(Schema node) {
  node.preserves_unknown_fields = true;
  for (auto& [key, property] : node.properties) property = disable_pruning(std::move(property));
  for (auto* child : {&node.items, &node.additional_properties}) {
    if (*child) *child = std::make_shared<Schema>(disable_pruning(**child));
  }
  return node;
}

}  // namespace

std::string Crd::get_api_version(std::string_view version) const {
  return fmt::format("{}/{}", get_group(), version);
}

const Value& Crd::get_version(std::string_view name) const {
  return find_item(get_spec()["versions"], "name", name);
}

std::vector<std::string> Crd::get_version_names() const {
  std::vector<std::string> names;
  for (const Value& version : get_spec()["versions"].items())
    names.push_back(version["name"].text());
  return names;
}

std::vector<std::string> Crd::get_served_versions() const {
  std::vector<std::string> names = get_version_names();
  std::erase_if(names, [&](const std::string& name) { return !is_served(name); });
  return names;
}

std::string Crd::get_storage_version() const {
  return find_item(get_spec()["versions"], "storage", true)["name"].text();
}

std::string Crd::get_working_version() const {
  const std::vector<std::string> served = get_served_versions();
  if (is_served(get_storage_version())) return get_storage_version();
  return served.empty() ? "" : std::ranges::max(served, {}, get_version_priority);
}

std::vector<std::string> Crd::get_current_versions() const {
  const std::string working_version = get_working_version();
  std::vector<std::string> names = get_served_versions();
  std::erase_if(names, [&](const std::string& name) {
    return name != working_version &&
           get_version_priority(name) <= get_version_priority(working_version);
  });
  return names;
}

const Value& Crd::get_openapi_schema(std::string_view version_name) const {
  return get_version(version_name)["schema"]["openAPIV3Schema"];
}

Schema Crd::build_schema(std::string_view version_name) const {
  Schema root = Schema::compile_root(get_openapi_schema(version_name));
  if (is_pruning_enabled()) return root;
  // A CRD that was created through v1beta1 needs neither a schema nor a type at its root.
  root.type = Schema::Type::Map;
  return disable_pruning(std::move(root));
}

const Value& Crd::get_condition(std::string_view type) const {
  return find_item(get_document()["status"]["conditions"], "type", type);
}

}  // namespace crdsmith::schema
