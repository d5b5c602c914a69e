#include "compat/check.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "base/thread_pool.hpp"
#include "compat/cost/cost_limits.hpp"
#include "compat/diff/api_diff.hpp"
#include "compat/diff/read_paths.hpp"
#include "compat/rule_suggester.hpp"
#include "compat/witness/verification.hpp"
#include "schema/walk.hpp"

namespace crdsmith::compat {
namespace {

using schema::Crd;

bool has_value_at(const Value& object, const Path& pattern) {
  bool is_found = false;
  schema::walk_value(object, &schema::Schema::get_untyped_schema(), {},
                     [&](const schema::FieldPath& field_path, const Value&, const schema::Schema*) {
                       const Path current_path = field_path.to_path();
                       if (is_found || !current_path.overlaps_pattern(pattern)) return false;
                       is_found = current_path.get_steps().size() == pattern.get_steps().size();
                       return true;
                     });
  return is_found;
}

// A CEL validation rule with `optionalOldSelf` can accept an object in an update and reject it in a
// create.
bool differs_on_update(const Obligation& obligation) {
  return obligation.kind <= Obligation::Kind::SatisfiesRule && !obligation.on_update &&
         !obligation.rule.uses_old_self &&
         std::ranges::any_of(obligation.old_node->x_validations.items(),
                             [](const Value& rule) { return rule["optionalOldSelf"].is_true(); });
}

// If the status subresource is enabled, a create request is validated against the root schema
// without the default value of `status`.
std::optional<Finding> verify_obligation_without_status(const Obligation& obligation,
                                                        const DifferentialValidator& validator) {
  const auto erase_status = [](schema::Schema root) {
    root.properties.erase("status");
    root.preserves_unknown_fields = false;
    return root;
  };
  const schema::Schema old_root = erase_status(validator.get_old_schema());
  const schema::Schema new_root = erase_status(validator.get_new_schema());
  SchemaPair schemas(old_root, new_root, validator.get_kubernetes_version());
  return verify_obligation(obligation, schemas, validator);
}

std::vector<Finding> check_version(const Crd& old_crd, const Crd& new_crd,
                                   const std::string& version,
                                   k8s::KubernetesVersion kubernetes_version) {
  const Value& subresources = new_crd.get_version(version)["subresources"];
  std::vector<Obligation> scale_obligations;
  if (old_crd.is_served(version) && new_crd.is_served(version)) {
    scale_obligations = compare_scale_subresources(
        old_crd.get_version(version)["subresources"]["scale"], subresources["scale"]);
  }
  if (scale_obligations.empty() && old_crd.is_pruning_enabled() == new_crd.is_pruning_enabled() &&
      equals_ignoring_descriptions(old_crd.get_openapi_schema(version),
                                   new_crd.get_openapi_schema(version)))
    return {};
  const auto validator =
      std::make_shared<const DifferentialValidator>(old_crd, new_crd, version, kubernetes_version);
  SchemaDiff diff = compare_schemas(validator->get_old_schema(), validator->get_new_schema(),
                                    old_crd.is_pruning_enabled(), kubernetes_version);
  diff.obligations.append_range(std::move(scale_obligations));
  const bool drops_status_default =
      subresources["status"].is_map() &&
      !new_crd.get_openapi_schema(version)["properties"]["status"]["default"].is_null();
  std::vector<const Obligation*> proven_rules;
  SchemaPair schemas(validator->get_old_schema(), validator->get_new_schema(), kubernetes_version);
  const RuleSuggester suggester(diff);
  std::vector<Finding> findings;
  for (const Obligation& obligation : diff.obligations) {
    std::optional<Finding> finding = verify_obligation(obligation, schemas, *validator);
    if (!finding && differs_on_update(obligation)) {
      Obligation update = obligation;
      update.on_update = true;
      update.message_suffix = ", in an update";
      finding = verify_obligation(update, schemas, *validator);
    }
    if (!finding && drops_status_default && obligation.path.empty() && !obligation.on_update)
      finding = verify_obligation_without_status(obligation, *validator);
    if (!finding && obligation.kind == Obligation::Kind::SatisfiesRule)
      proven_rules.push_back(&obligation);
    if (!finding) finding = verify_obligation_for_list_values(obligation, schemas, *validator);
    if (!finding) continue;
    finding->suggested_rule = suggester.suggest_rule(obligation);
    finding->affects = [validator, obligation](const Value& object) {
      return obligation.on_update ? has_value_at(object, obligation.path)
                                  : validator->violates_obligation(obligation, object);
    };
    findings.push_back(*std::move(finding));
  }
  findings.append_range(check_cost_limits(proven_rules, diff, schemas, *validator));
  for (Finding& finding : diff.ownership_findings) {
    finding.affects = [path = finding.path](const Value& object) {
      return has_value_at(object, path);
    };
    findings.push_back(std::move(finding));
  }
  for (Finding& finding : findings) finding.version = version;
  return findings;
}

}  // namespace

std::vector<Finding> check_crd_change(const Crd& old_crd, const Crd& new_crd,
                                      k8s::KubernetesVersion kubernetes_version) {
  std::vector<Finding> findings = compare_apis(old_crd, new_crd);
  for (Finding& finding : findings) {
    if (!finding.path.empty())
      finding.affects = [path = finding.path](const Value& object) {
        return has_value_at(object, path);
      };
  }
  for (const std::string& version : old_crd.get_version_names()) {
    // Stored objects are pruned and defaulted by their version's schema, even if it is not served.
    const bool is_used = old_crd.is_served(version) || version == old_crd.get_storage_version();
    const bool stays_used = new_crd.is_served(version) || version == new_crd.get_storage_version();
    if (is_used && stays_used)
      findings.append_range(check_version(old_crd, new_crd, version, kubernetes_version));
  }
  findings.append_range(check_read_paths(old_crd, new_crd, findings, kubernetes_version));
  for (Finding& finding : findings) finding.crd = old_crd.get_name();
  return findings;
}

std::vector<Finding> check_crd_changes(std::span<const schema::Manifest> old_crds,
                                       std::span<const schema::Manifest> new_crds) {
  std::map<std::string_view, const Crd*> new_crds_by_name;
  for (const schema::Manifest& next : new_crds) new_crds_by_name[next.crd.get_name()] = &next.crd;
  std::vector<std::vector<Finding>> findings_by_crd(old_crds.size());
  for_each_index(old_crds.size(), get_core_count(), [&](std::size_t i) {
    const auto new_crd = new_crds_by_name.find(old_crds[i].crd.get_name());
    if (new_crd != new_crds_by_name.end()) {
      findings_by_crd[i] = check_crd_change(old_crds[i].crd, *new_crd->second);
    } else {
      findings_by_crd[i] = {{.crd = old_crds[i].crd.get_name(),
                             .kind = FindingClass::Api,
                             .message = "the CRD is removed"}};
    }
  });
  std::vector<Finding> findings;
  for (std::vector<Finding>& crd_findings : findings_by_crd)
    findings.append_range(std::move(crd_findings));
  std::ranges::stable_sort(findings, {}, &Finding::crd);
  return findings;
}

}  // namespace crdsmith::compat
