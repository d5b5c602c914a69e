#include "rollout/plan/description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rollout/apply/apply_plan.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

std::vector<std::string> subtract_names(std::vector<std::string> names,
                                        const std::vector<std::string>& removed) {
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::contains(removed, name); });
  return names;
}

// Tracks the CRD's state across the plan's steps, so that the description of each write lists only
// its changes.
class StepDescriber {
 public:
  StepDescriber(const Plan& plan, const Report& report)
      : plan_(plan), report_(report), crd_(plan.live.value_or(schema::Crd())) {}

  std::vector<std::string> lines;

  void operator()(const step::ApplyCrd& step) {
    if (!plan_.live) return;
    // The action fully describes an update that does not change the versions.
    if (!describe_versions(step.crd.crd) && plan_.steps.size() > 1 &&
        !has_same_spec(step.crd.crd, crd_) && step.crd.crd.get_spec() != crd_.get_spec()) {
      lines.emplace_back("apply the new CRD");
    }
    crd_ = step.crd.crd;
  }

  void operator()(const step::PatchVersions& step) {
    Value document = crd_.get_document();
    document.ensure("spec").ensure("versions") = step.versions;
    const schema::Crd next(std::move(document));
    describe_versions(next);
    crd_ = next;
  }

  void operator()(const step::BackUpObjects&) {
    lines.emplace_back("back up the objects that lose data");
  }

  void operator()(const step::VerifyConversion&) {
    lines.push_back("read every object through the webhook as " +
                    plan_.staged_crd.get_storage_version());
  }

  void operator()(const step::VerifyObjects&) {
    if (is_paused(crd_)) {
      lines.push_back("back up " + format_objects());
    } else if (plan_.has_pause()) {
      lines.emplace_back("send the converted objects as dry runs");
    } else if (plan_.changes_storage_version_with_webhook()) {
      lines.emplace_back("check that the webhook loses no field");
    }
  }

  void operator()(const step::MigrateObjects& step) {
    using Conversion = ObjectSelection::Conversion;
    const std::string version = plan_.final_crd.get_storage_version();
    const ObjectSelection& selection = step.selection;
    if (selection.conversion == Conversion::ToNewShape ||
        selection.conversion == Conversion::ToOldShape) {
      lines.push_back(fmt::format("convert {} to {} by the rules, with field managers",
                                  format_objects(), version));
    } else if (selection.content != ObjectSelection::Content::None) {
      lines.push_back(fmt::format("migrate {} to {}", format_objects(), version));
    } else if (!has_migrated_) {
      lines.push_back("update the managedFields of " +
                      format_count(report_.rewritten_count, "object"));
    }
    has_migrated_ = true;
    if (!step.stored_versions.empty())
      lines.push_back("trim storedVersions to " + join_strings(step.stored_versions));
  }

  void operator()(const step::MoveOwnerReferences& step) {
    if (report_.dependent_count == 0 ||
        std::exchange(reference_version_, step.move.target_version) == step.move.target_version)
      return;
    lines.push_back(fmt::format("point the ownerReferences of {} at {}",
                                format_count(report_.dependent_count, "dependent"),
                                step.move.target_version));
  }

  void operator()(const step::ApplyWebhookPolicy&) {
    lines.emplace_back("apply the admission policy that protects the webhook's data");
  }

  // The other steps only wait, check or clean up, so they are not described.
  void operator()(const auto&) {}

 private:
  std::string format_objects() const { return format_count(report_.object_count, "object"); }

  // Returns whether the versions differ.
  bool describe_versions(const schema::Crd& next) {
    const std::vector<std::string> served =
        subtract_names(next.get_served_versions(), crd_.get_served_versions());
    const std::vector<std::string> unserved =
        subtract_names(crd_.get_served_versions(), next.get_served_versions());
    std::vector<std::string> changes;
    if (is_paused(next) && !is_paused(crd_)) {
      changes.push_back(fmt::format("pause the API: serve {} in place of {}", kPauseVersion,
                                    join_strings(unserved)));
    } else {
      if (!served.empty()) changes.push_back("serve " + join_strings(served));
      if (crd_.get_storage_version() != next.get_storage_version()) {
        changes.push_back(fmt::format("switch storage from {} to {}", crd_.get_storage_version(),
                                      next.get_storage_version()));
      }
      if (!unserved.empty()) changes.push_back("stop serving " + join_strings(unserved));
      if (const std::vector<std::string> removed =
              subtract_names(crd_.get_version_names(), next.get_version_names());
          !removed.empty()) {
        changes.push_back("remove " + join_strings(removed) + " from the CRD");
      }
    }
    if (!changes.empty()) lines.push_back(join_strings(changes, ", and "));
    return !changes.empty();
  }

  const Plan& plan_;
  const Report& report_;
  schema::Crd crd_;
  bool has_migrated_ = false;
  std::string reference_version_;
};

}  // namespace

std::vector<std::string> describe_steps(const Plan& plan, const Report& report) {
  StepDescriber describer(plan, report);
  for (const Step& step : plan.steps) std::visit(describer, step.action);
  return std::move(describer.lines);
}

}  // namespace crdsmith::rollout
