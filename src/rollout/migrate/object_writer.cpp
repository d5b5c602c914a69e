#include "rollout/migrate/object_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/served_versions.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"

namespace crdsmith::rollout {
namespace {

bool has_unexpected_entry_versions(const Value& object, const fieldpath::ManagedFields& expected) {
  return std::ranges::any_of(k8s::get_managed_fields(object), [&](const Value& entry) {
    return !std::ranges::contains(expected, entry["apiVersion"].text(),
                                  &fieldpath::ManagedFieldsEntry::api_version);
  });
}

// `original` has been overwritten on the server and exists only in memory, so it is saved to a
// temporary file if `backup` fails.
std::string save_original_object(BackupSink& backup, const Value& original) {
  const Result<> saved = backup.save(original);
  if (saved) return "the original is in " + backup.get_location();
  std::error_code ignored;
  BackupFile fallback(std::filesystem::temp_directory_path(ignored) /
                      BackupFile::make_default_file_name());
  return saved.error().message +
         (fallback.save(original) ? ", so the original is in " + fallback.get_location() : "");
}

}  // namespace

Result<ObjectWriter::Outcome> ObjectWriter::write_object(const Rewrite& rewrite,
                                                         ObjectReview& review) {
  std::unique_lock lock(mutex_);
  slot_released_.wait(lock, [&] { return free_slot_count_ > 0 || !first_error_; });
  TRY(first_error_);
  --free_slot_count_;
  lock.unlock();

  Result<Outcome> outcome = send_writes(rewrite, review);

  lock.lock();
  if (!outcome && first_error_) first_error_ = std::unexpected(outcome.error());
  free_slot_count_ += outcome && outcome->is_written ? 2 : 1;
  slot_released_.notify_all();
  return outcome;
}

Result<client::ApiResponse> ObjectWriter::send_update(
    const Rewrite& rewrite, const fieldpath::ManagedFields& entries) const {
  return send_versioned_request(
      context_, crd_, k8s::get_version(rewrite.object),
      build_update_request(crd_, rewrite.object, rewrite.format_body(entries)));
}

Result<ObjectWriter::Outcome> ObjectWriter::send_writes(const Rewrite& rewrite,
                                                        ObjectReview& review) const {
  const fieldpath::ManagedFields& entries = rewrite.entries;
  client::ApiResponse reply =
      TRY(rewrite.saves_field_sets ? send_update(rewrite, save_field_sets(entries))
                                   : send_update(rewrite, entries));
  if (!reply.is_ok()) return Outcome{.error_response = std::move(reply)};
  std::vector<Finding> losses;
  for (Path& path : find_lost_fields(rewrite.object, reply.body)) {
    losses.emplace_back(Finding::Kind::LostField, review.name, std::move(path),
                        "the server drops it or changes it when the object is written");
  }
  bool has_managers = has_expected_managed_fields(reply.body, entries);
  const auto replace_entries = [&](const fieldpath::ManagedFields& replacement) -> Result<> {
    reply = TRY(send_update({.object = std::move(reply.body)}, replacement));
    if (reply.is_ok()) has_managers = has_expected_managed_fields(reply.body, entries);
    return {};
  };
  // The server stores the managedFields of a write that changes nothing else.
  if (needs_field_manager_restore(reply.body) || !has_managers) TRY(replace_entries(entries));
  const bool expects_lost_managers = review.findings.has_kind(Finding::Kind::LostOwner);
  // Since Kubernetes 1.37 the server keeps the old managedFields entries if it cannot compute new
  // ones. An entry at a removed version would make every server-side apply fail.
  if (reply.is_ok() && !has_managers && expects_lost_managers &&
      has_unexpected_entry_versions(reply.body, entries)) {
    TRY(replace_entries({}));
  }
  if (!has_managers && !expects_lost_managers) {
    losses.emplace_back(Finding::Kind::LostOwner, review.name,
                        make_path({"metadata", "managedFields"}),
                        "the server drops entries when the object is written");
  }
  TRY(handle_unexpected_losses(
      losses, rewrite.original ? *rewrite.original : review.snapshot.object, review));
  if (!reply.is_ok()) return Outcome{.is_written = true, .error_response = std::move(reply)};
  return Outcome{.is_written = true, .final_revision = get_revision(reply.body)};
}

Result<> ObjectWriter::handle_unexpected_losses(const std::vector<Finding>& losses,
                                                const Value& original, ObjectReview& review) const {
  if (losses.empty()) return {};
  std::vector<std::string> refused_paths;
  for (const Finding& loss : losses) {
    review.findings.add(loss);
    if (!context_.options.allowed_loss.allows(loss.path))
      refused_paths.push_back(loss.path.to_string());
  }
  if (refused_paths.empty() && context_.backup.save(original)) return {};
  // No check predicted this data loss, so other objects would probably lose data too.
  return make_incomplete_error(
      fmt::format(
          "stopped, because the server dropped or changed {} from {}",
          refused_paths.empty() ? losses.front().path.to_string() : join_strings(refused_paths),
          review.name),
      save_original_object(context_.backup, original) + "; find what changes objects on admission");
}

}  // namespace crdsmith::rollout
