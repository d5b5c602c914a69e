#include "rollout/preflight/name_conflicts.hpp"

#include <fmt/format.h>

#include <set>

namespace crdsmith::rollout {
namespace {

// Kinds conflict only with kinds, and resource names only with resource names.
std::set<std::string> get_claimed_names(const Value& names) {
  const std::string& kind = names["kind"].text();
  std::set<std::string> claimed;
  const auto add_name = [&](std::string_view space, const std::string& name) {
    if (!name.empty()) claimed.insert(fmt::format("{} {}", space, name));
  };
  add_name("kind", kind);
  add_name("kind",
           names["listKind"].is_null() && !kind.empty() ? kind + "List" : names["listKind"].text());
  add_name("name", names["plural"].text());
  add_name("name", names["singular"].is_null() ? to_lowercase(kind) : names["singular"].text());
  for (const std::string& name : names["shortNames"].texts()) add_name("name", name);
  return claimed;
}

}  // namespace

std::map<std::string, Error> find_name_conflicts(const std::vector<const schema::Crd*>& desired,
                                                 const std::vector<schema::Crd>& other_live) {
  std::map<std::pair<std::string, std::string>, std::string> owners;
  for (const schema::Crd& crd : other_live) {
    for (const std::string& name :
         get_claimed_names(crd.get_document()["status"]["acceptedNames"])) {
      owners.emplace(std::pair(crd.get_group(), name), crd.get_name());
    }
  }
  std::map<std::string, Error> errors;
  for (const schema::Crd* crd : desired) {
    for (const std::string& name : get_claimed_names(crd->get_spec()["names"])) {
      const auto [owner, is_free] =
          owners.emplace(std::pair(crd->get_group(), name), crd->get_name());
      if (is_free) continue;
      errors.emplace(
          crd->get_name(),
          make_refused_error(fmt::format("the {} is already in use by {}", name, owner->second),
                             "rename it, or remove the other CRD")
              .error());
    }
  }
  return errors;
}

}  // namespace crdsmith::rollout
