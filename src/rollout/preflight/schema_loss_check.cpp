#include "rollout/preflight/schema_loss_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rollout/cluster/stored_versions.hpp"
#include "rollout/preflight/schema_loss.hpp"

namespace crdsmith::rollout {

SchemaLossCheck::SchemaLossCheck(const schema::Crd& live, const schema::Crd& next, Objects objects)
    : live_(live), objects_(objects) {
  const std::vector<std::string> stored = get_possibly_stored_versions(live);
  std::vector<std::string> targets = {next.get_storage_version()};
  if (objects == Objects::Written && next.get_working_version() != targets.front()) {
    targets.push_back(next.get_working_version());
  }
  std::erase_if(targets, [&](const std::string& version) { return !next.has_version(version); });

  for (const std::string& version : live.get_version_names()) {
    const bool is_stored = std::ranges::contains(stored, version);
    if (!is_stored && !live.is_served(version)) continue;
    // A field that is removed from a version's own schema is pruned from reads immediately, and
    // erased by the next write.
    if ((next.is_served(version) || (is_stored && next.has_version(version))) &&
        live.get_openapi_schema(version) != next.get_openapi_schema(version)) {
      add_comparison({version, version, next.build_schema(version), live.build_schema(version)});
    }
    // Once the webhook is removed, a write through this version drops the fields that only the
    // storage version has.
    if (live.has_conversion_webhook() && !next.has_conversion_webhook() &&
        live.is_served(version) && next.is_served(version) &&
        live.has_version(next.get_storage_version())) {
      add_comparison({next.get_storage_version(), version, next.build_schema(version)});
    }
    // Without a webhook, conversion is pruning. Values that a webhook only computes are not stored.
    if (next.has_conversion_webhook() || (live.has_conversion_webhook() && !is_stored)) continue;
    for (const std::string& target : targets) {
      Comparison comparison{version, target, next.build_schema(target)};
      if (objects == Objects::All && !live.has_conversion_webhook()) {
        comparison.already_lost = live.build_schema(live.get_storage_version());
      }
      add_comparison(std::move(comparison));
    }
  }
  // A stored version returns the object as it was written, so it is preferred for the backup.
  std::ranges::stable_partition(comparisons_, [&](const Comparison& comparison) {
    return std::ranges::contains(stored, comparison.source_version);
  });
}

void SchemaLossCheck::add_comparison(Comparison comparison) {
  const schema::Schema& source =
      comparison.source.emplace(live_.build_schema(comparison.source_version));
  const auto can_represent_source = [&](const schema::Schema& schema) {
    return is_lossless(source, schema) ||
           (comparison.already_lost && is_lossless(*comparison.already_lost, schema));
  };
  if (can_represent_source(comparison.target)) return;
  if (!live_.is_served(comparison.source_version)) {
    const std::vector<std::string> served =
        live_.has_conversion_webhook() ? std::vector<std::string>() : live_.get_served_versions();
    const auto substitute = std::ranges::find_if(served, [&](const std::string& version) {
      return can_represent_source(live_.build_schema(version));
    });
    if (substitute == served.end()) {
      unreadable_versions_.push_back(comparison.source_version);
      return;
    }
    comparison.source_version = *substitute;
  }
  comparisons_.push_back(std::move(comparison));
}

std::vector<std::string> SchemaLossCheck::get_required_versions() const {
  std::vector<std::string> versions;
  versions.reserve(comparisons_.size());
  for (const Comparison& comparison : comparisons_) versions.push_back(comparison.source_version);
  return versions;
}

Result<> SchemaLossCheck::check_object_readability() const {
  if (unreadable_versions_.empty()) return {};
  return make_unserved_version_error(live_, unreadable_versions_.front());
}

Result<ErrorResponse> SchemaLossCheck::check_object(ObjectReview& review) {
  if (objects_ == Objects::Written && !review.will_write) return std::nullopt;
  TRY(check_object_readability());
  // A read through a served version that is not stored returns the defaults of the stored version.
  const auto is_default = [&](const Finding& finding, const Value& object) {
    return finding.kind == Finding::Kind::LostField &&
           std::ranges::any_of(comparisons_, [&](const Comparison& comparison) {
             return comparison.source &&
                    is_implicit_default(object, finding.path, *comparison.source);
           });
  };
  for (const auto& [source_version, target_version, target, already_lost, source] : comparisons_) {
    const Value& object = *review.snapshot.find_version(source_version);
    ObjectFindings losses;
    add_schema_losses(losses, object, target_version, target,
                      already_lost ? &*already_lost : nullptr);
    for (const Finding& finding : losses.get_all()) {
      if (!is_default(finding, object)) review.findings.add(finding, source_version);
    }
  }
  return std::nullopt;
}

std::unexpected<Error> make_unserved_version_error(const schema::Crd& live,
                                                   const std::string& version) {
  const std::vector<std::string> versions = live.get_version_names();
  return make_refused_error(
      fmt::format("objects may be stored in {} with fields that could be lost, and that cannot be "
                  "checked because it is not served",
                  version),
      fmt::format(R"(serve it and run again: kubectl patch crd {} --type=json -p )"
                  R"('[{{"op":"replace","path":"/spec/versions/{}/served","value":true}}]')",
                  live.get_name(), std::ranges::find(versions, version) - versions.begin()));
}

}  // namespace crdsmith::rollout
