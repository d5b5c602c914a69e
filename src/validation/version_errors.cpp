#include "validation/version_errors.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace crdsmith::validation {
namespace {

// Removes each pair of errors, one from `first` and one from `second`, for which `get_key` returns
// equal keys.
template <class GetKey>
void remove_error_pairs(FieldErrorList& first, FieldErrorList& second, const GetKey& get_key) {
  using Keys = std::multiset<decltype(get_key(first.front()))>;
  Keys unpaired_keys;
  Keys paired_keys;
  for (const FieldError& error : first) unpaired_keys.insert(get_key(error));
  std::erase_if(second, [&](const FieldError& error) {
    auto key = unpaired_keys.extract(get_key(error));
    if (key.empty()) return false;
    paired_keys.insert(std::move(key));
    return true;
  });
  std::erase_if(
      first, [&](const FieldError& error) { return !paired_keys.extract(get_key(error)).empty(); });
}

}  // namespace

VersionedErrorList collect_versioned_errors(k8s::KubernetesVersionRange range,
                                            const VersionCheck& check) {
  VersionedErrorList errors;
  if (range.first == range.last) {
    for (FieldError& error : check(range.first)) errors.emplace_back(std::move(error));
    return errors;
  }
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::string, std::string, bool>;
  std::map<Key, std::size_t> error_indexes;
  for (k8s::KubernetesVersion version = range.first; version <= range.last; ++version.minor) {
    for (FieldError& error : check(version)) {
      const auto [entry, is_new] =
          error_indexes.try_emplace({error.position.line, error.position.column, error.field,
                                     error.message, error.is_warning},
                                    errors.size());
      if (is_new) errors.emplace_back(std::move(error));
      auto& versions = errors[entry->second].kubernetes_versions;
      if (versions.empty() || versions.back() != version) versions.push_back(version);
    }
  }
  return errors;
}

FieldErrorList collect_labeled_errors(k8s::KubernetesVersionRange range,
                                      const VersionCheck& check) {
  if (range.first == range.last) return check(range.first);
  FieldErrorList errors;
  for (VersionedError& error : collect_versioned_errors(range, check)) {
    error.message.insert(std::min(error.message.find('\n'), error.message.size()),
                         format_version_label(error.kubernetes_versions));
    errors.push_back(std::move(static_cast<FieldError&>(error)));
  }
  return errors;
}

std::string format_version_label(std::span<const k8s::KubernetesVersion> kubernetes_versions) {
  if (kubernetes_versions.empty()) return {};
  return " [Kubernetes " + k8s::format_versions(kubernetes_versions) + "]";
}

FieldErrorList find_added_errors(FieldErrorList current_errors, FieldErrorList target_errors) {
  remove_error_pairs(current_errors, target_errors, [](const FieldError& error) {
    return std::tuple(error.field, error.message, error.is_warning);
  });
  remove_error_pairs(current_errors, target_errors, [](const FieldError& error) {
    return std::tuple(error.field, error.position.line, error.position.column, error.code,
                      error.is_warning);
  });
  return target_errors;
}

}  // namespace crdsmith::validation
