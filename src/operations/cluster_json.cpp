#include "operations/cluster_json.hpp"

#include <fmt/format.h>

#include <array>
#include <ranges>

#include "compat/baseline.hpp"

namespace crdsmith::operations {
namespace {

const char* get_finding_kind_name(rollout::Finding::Kind kind) {
  static constexpr std::array kNames = {"lostField", "lostOwner", "keptEntry",
                                        "keptField", "failure",   "invalid"};
  return kNames.at(std::to_underlying(kind));
}

Value serialize_report(const rollout::Report& report) {
  Value value = Value::map({{"name", report.crd},
                            {"result", format_report_result(report)},
                            {"steps", Value::list_of(report.steps)},
                            {"notVerified", Value::list_of(report.unverified)},
                            {"objects", report.object_count},
                            {"rewritten", report.rewritten_count},
                            {"dependents", report.dependent_count},
                            {"findingCount", report.findings.count_all_findings()},
                            {"findings", Value::list()},
                            {"findingGroups", Value::list()},
                            {"breaks", Value::list()}});
  for (const rollout::Finding& finding : report.findings.get_listed_findings()) {
    value.ensure("findings")
        .append(Value::map({{"kind", get_finding_kind_name(finding.kind)},
                            {"object", finding.object},
                            {"path", finding.path.to_string()},
                            {"message", finding.message}}));
  }
  for (const rollout::FindingGroup& group : report.findings.get_groups()) {
    value.ensure("findingGroups")
        .append(Value::map({{"kind", get_finding_kind_name(group.kind)},
                            {"path", group.path.to_string()},
                            {"message", group.message},
                            {"objects", group.object_count},
                            {"examples", Value::list_of(group.examples)}}));
  }
  for (const compat::Finding& change : report.breaking_changes)
    value.ensure("breaks").append(serialize_breaking_change(change));
  if (report.error) value.ensure("error") = serialize_error(*report.error);
  return value;
}

Value serialize_rejection(const rollout::ReleaseRejection& rejection) {
  static constexpr std::array kEffects = {"crdCreate", "crdUpdate", "fieldValue", "objectCreate",
                                          "objectUpdate"};
  Value value = Value::map(
      {{"rejects", kEffects.at(std::to_underlying(rejection.effect))},
       {"kubernetesVersions", Value::list_of(get_version_names(rejection.kubernetes_versions))},
       {"field", rejection.field},
       {"message", rejection.message}});
  if (!rejection.hint.empty()) value.ensure("hint") = rejection.hint;
  if (rejection.object_count > 0) {
    value.ensure("version") = rejection.version;
    value.ensure("objects") = rejection.object_count;
    value.ensure("examples") = Value::list_of(rejection.examples);
  }
  return value;
}

Value serialize_crd_status(const rollout::CrdStatus& status, bool has_rejections) {
  Value value = Value::map({{"name", status.crd},
                            {"servedVersions", Value::list_of(status.served_versions)},
                            {"storageVersion", status.storage_version},
                            {"storedVersions", Value::list_of(status.stored_versions)},
                            {"manager", status.managing_tool}});
  if (status.error) {
    value.ensure("error") = serialize_error(*status.error);
    return value;
  }
  value.ensure("objects") = status.counts.object_count;
  value.ensure("staleEntries") = status.counts.stale_entry_count;
  value.ensure("staleReferences") = status.stale_reference_count;
  Value& blockers = value.ensure("blockers") = Value::map();
  for (const auto& [version, reasons] : status.blockers) {
    blockers.ensure(version) = Value::list_of(reasons);
  }
  if (has_rejections) value.ensure("rejections") = Value::list();
  for (const rollout::ReleaseRejection& rejection : status.rejections)
    value.ensure("rejections").append(serialize_rejection(rejection));
  return value;
}

}  // namespace

std::string_view get_action_verb(rollout::Action action) {
  static constexpr std::array kVerbs = {"keep",    "create",  "update",
                                        "migrate", "upgrade", "reverse"};
  return kVerbs.at(std::to_underlying(action));
}

std::string format_report_result(const rollout::Report& report) {
  if (report.error) return report.error->kind == Error::Kind::Refused ? "refused" : "failed";
  if (report.is_skipped) return "skipped";
  if (report.action == rollout::Action::None) return "unchanged";
  return fmt::format("{}d", get_action_verb(report.action));
}

std::vector<std::string> get_version_names(
    std::span<const k8s::KubernetesVersion> kubernetes_versions) {
  return {std::from_range,
          kubernetes_versions | std::views::transform(&k8s::KubernetesVersion::to_string)};
}

Value serialize_error(const Error& error) {
  return Value::map({{"message", error.message}, {"hint", error.hint}});
}

Value serialize_breaking_change(const compat::Finding& finding) {
  Value value = compat::to_baseline_entry(finding);
  value.ensure("witness") = finding.witness;
  if (!finding.kubernetes_versions.empty())
    value.ensure("kubernetesVersions") =
        Value::list_of(get_version_names(finding.kubernetes_versions));
  if (!finding.hint.empty()) value.ensure("hint") = finding.hint;
  if (finding.is_harmless) value.ensure("harmless") = true;
  if (!finding.previous.is_null()) value.ensure("previous") = finding.previous;
  if (!finding.suggested_rule.is_null()) value.ensure("rule") = finding.suggested_rule;
  if (finding.object_count) {
    value.ensure("objectCount") = *finding.object_count;
    value.ensure("objects") = Value::list_of(finding.objects);
  }
  return value;
}

Value serialize_rollout_result(const RolloutResult& result, bool is_dry_run) {
  Value value = Value::map({{"dryRun", is_dry_run}, {"crds", Value::list()}});
  for (const rollout::Report& report : result.reports)
    value.ensure("crds").append(serialize_report(report));
  if (result.backup_object_count > 0) value.ensure("backup") = result.backup_file;
  return value;
}

Value serialize_cluster_status(const rollout::ClusterStatus& status) {
  Value value = Value::map({{"crds", Value::list()}});
  for (const rollout::CrdStatus& crd : status.crds)
    value.ensure("crds").append(serialize_crd_status(crd, status.comparison.has_value()));
  if (status.comparison) {
    value.ensure("clusterVersion") = status.comparison->current_version.to_string();
    value.ensure("kubernetesVersion") = status.comparison->target_versions.to_string();
  }
  for (const auto& [type, reason] : status.skipped_types)
    value.ensure("uncheckedTypes").ensure(type) = reason;
  return value;
}

}  // namespace crdsmith::operations
