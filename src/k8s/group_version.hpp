#pragma once

#include <string>
#include <string_view>

#include "value/value.hpp"

namespace crdsmith::k8s {

// The members are views into the parsed text.
struct GroupVersion {
  std::string_view group;  // Empty for the core group.
  std::string_view version;

  auto operator<=>(const GroupVersion&) const = default;
};

struct GroupVersionKind {
  std::string_view group;
  std::string_view version;
  std::string_view kind;

  auto operator<=>(const GroupVersionKind&) const = default;
};

// Parses "GROUP/VERSION". Without a slash, `api_version` is a version of the core group, or a group
// without a version if it contains a dot.
inline GroupVersion parse_api_version(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  if (slash != std::string_view::npos)
    return {api_version.substr(0, slash), api_version.substr(slash + 1)};
  return api_version.contains('.') ? GroupVersion{api_version, {}} : GroupVersion{{}, api_version};
}

// The result contains views into `object`.
inline GroupVersionKind get_group_version_kind(const Value& object) {
  const auto [group, version] = parse_api_version(object["apiVersion"].text());
  return {group, version, object["kind"].text()};
}

// Returns the group in the apiVersion of an object, a managedFields entry or an ownerReference.
inline std::string_view get_group(const Value& object) {
  return parse_api_version(object["apiVersion"].text()).group;
}

// Returns the version in the apiVersion of an object, a managedFields entry or an ownerReference.
inline std::string get_version(const Value& object) {
  return std::string(parse_api_version(object["apiVersion"].text()).version);
}

}  // namespace crdsmith::k8s
