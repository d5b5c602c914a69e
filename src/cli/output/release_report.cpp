#include "cli/output/release_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/output/console.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::cli {
namespace {

std::string format_rejection(const rollout::ReleaseRejection& rejection, bool names_releases) {
  static constexpr std::array kEffects = {"creating the CRD again", "creating or updating the CRD",
                                          "every value of a field", "creating objects again",
                                          "creating or updating objects"};
  std::string line = fmt::format("{}: ", kEffects.at(std::to_underlying(rejection.effect)));
  const std::string location(strip_whitespace(rejection.version + " " + rejection.field));
  if (!location.empty()) line += location + ": ";
  line += rejection.message.substr(0, rejection.message.find('\n'));
  if (rejection.object_count > 0) {
    line += fmt::format(" ({}: {}{})", format_count(rejection.object_count, "object"),
                        join_strings(rejection.examples),
                        rejection.examples.size() < rejection.object_count ? ", ..." : "");
  }
  return names_releases ? line + validation::format_version_label(rejection.kubernetes_versions)
                        : line;
}

}  // namespace

void print_release_rejections(const rollout::ClusterStatus& status) {
  if (!status.comparison) return;
  const auto& [current_version, target_versions] = *status.comparison;
  const std::string target = target_versions.to_string();
  const auto has_rejections = [](const rollout::CrdStatus& crd) { return !crd.rejections.empty(); };
  if (std::ranges::none_of(status.crds, has_rejections)) {
    const auto checked_count = std::ranges::count_if(
        status.crds, [](const rollout::CrdStatus& crd) { return !crd.error; });
    print_line(Stream::Results,
               fmt::format("\nKubernetes {} rejects nothing that {} accepts, in {} and {} objects.",
                           target, current_version.to_string(), format_count(checked_count, "CRD"),
                           checked_count == 1 ? "its" : "their"));
    return;
  }
  print_line(Stream::Results, fmt::format("\nWhat Kubernetes {} rejects and {} accepts:", target,
                                          current_version.to_string()));
  bool has_ratcheted_objects = false;
  for (const rollout::CrdStatus& crd : status.crds) {
    if (has_rejections(crd)) print_line(Stream::Results, "  " + escape_text(crd.crd));
    for (const rollout::ReleaseRejection& rejection : crd.rejections) {
      print_line(Stream::Results,
                 "    " + escape_text(format_rejection(
                              rejection, target_versions.first != target_versions.last)));
      if (!rejection.hint.empty())
        print_line(Stream::Results, "      " + escape_text(rejection.hint));
      has_ratcheted_objects |= rejection.effect == rollout::ReleaseRejection::Effect::ObjectCreate;
    }
  }
  print_line(Stream::Results,
             "Installed CRDs are still served, and stored objects can still be read.");
  if (has_ratcheted_objects) {
    print_line(Stream::Results,
               "An object that cannot be created again can be updated while the rejected value, "
               "and any atomic list that contains it, is unchanged.");
  }
}

}  // namespace crdsmith::cli
