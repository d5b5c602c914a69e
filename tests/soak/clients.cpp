#include "soak/clients.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/json.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::testing::soak {

void Clients::create_objects(Random& random) {
  for (std::size_t object = 2; object < WriteHistory::kObjectCount; ++object) {
    const Target target{object, kOld, random.pick_random_index(Cluster::kServerCount)};
    for (std::size_t field = 0; field < kFields.size(); ++field) {
      wait_until("an object to be written", [&] {
        return set_field(target, field, make_unique_text()) == Outcome::Acknowledged;
      });
    }
  }
}

void Clients::write_random_change(std::size_t object, Random& random) {
  const std::unique_lock lock(object_mutexes_.at(object), std::try_to_lock);
  if (!lock) return;
  const std::vector<std::string> existence_values =
      history_.get_possible_values(history_.get_checkpoint(), object, 0);
  const bool is_deleted = existence_values == std::vector<std::string>{""};
  // An apply would recreate a deleted object, so an object that may have been deleted is deleted
  // again.
  const bool deletes = !is_deleted && (std::ranges::contains(existence_values, "") ||
                                       random.draw_boolean_with_odds(25));
  const std::size_t index = is_deleted ? 0 : 1 + random.pick_random_index(kFields.size() - 1);
  const Field& field = kFields.at(index);
  // A field manager whose write triggers a default co-owns the atomic list, so omitting the list
  // would not remove it.
  const bool removes_field = field.write == Field::Write::Apply &&
                             field.list != Field::List::Atomic && random.draw_boolean_with_odds(6);
  const std::shared_lock webhook_lock(webhook_mutex_, std::try_to_lock);
  const bool is_safe = is_deleted || deletes || field.write == Field::Write::Apply;
  if (!is_safe && (!webhook_lock || is_webhook_down_)) return;

  std::vector<std::string> versions = random.draw_boolean_with_odds(2)
                                          ? std::vector<std::string>{kOld, kNew}
                                          : std::vector<std::string>{kNew, kOld};
  // Clients that use discovery also use `kPauseVersion`, which is served during the pause stage.
  if (deletes || field.write == Field::Write::PatchLabel) {
    versions.emplace_back(rollout::kPauseVersion);
  }
  const std::size_t server = random.pick_random_index(Cluster::kServerCount);
  for (const std::string& version : versions) {
    const Target target{object, version, server};
    const Outcome outcome = deletes
                                ? delete_object(target)
                                : set_field(target, index, removes_field ? "" : make_unique_text());
    if (outcome != Outcome::Refused) return;
  }
}

void Clients::set_webhook_down(bool is_down) {
  const std::scoped_lock lock(webhook_mutex_);
  is_webhook_down_ = is_down;
}

Outcome Clients::set_field(const Target& target, std::size_t index, const std::string& text) {
  const Field& field = kFields.at(index);
  client::Request request{.method = "PATCH",
                          .path = get_object_path(target),
                          .query = {{"fieldManager", field.manager}},
                          .content_type = client::kMergePatch};
  Value body = make_empty_object(target);
  switch (field.write) {
    case Field::Write::Create:
      request.method = "POST";
      request.path.erase(request.path.rfind('/'));
      request.content_type = client::kJson;
      break;
    case Field::Write::Apply:
      request.content_type = client::kApplyPatch;
      break;
    case Field::Write::Replace: {
      client::ApiResponse read = cluster_.send_request_once(target.server, {.path = request.path});
      if (!read.is_ok()) return Outcome::Refused;
      body = std::move(read.body);
      request.method = "PUT";
      request.content_type = client::kJson;
      break;
    }
    case Field::Write::PatchStatus:
      request.path += "/status";
      break;
    case Field::Write::ClientSideApply:
    case Field::Write::PatchLabel:
      break;
  }
  if (!text.empty()) {
    Value* slot = &body;
    for (const std::string& step : api_.get_field_path(field, target.version))
      slot = &slot->ensure(step);
    *slot =
        field.list == Field::List::None ? Value(text) : Value::list({Value::map({{"name", text}})});
  }
  // As in `kubectl apply`, the patch also sets the last-applied-configuration annotation.
  if (field.write == Field::Write::ClientSideApply) {
    const std::string manifest = to_json(body);
    body.ensure("metadata").ensure("annotations").ensure(kLastApplied) = manifest;
  }
  request.body = to_json(body);
  WriteHistory::Write write;
  write.at(index) = text;
  return send_write(target, request, write);
}

Outcome Clients::delete_object(const Target& target) {
  WriteHistory::Write write;
  write.fill("");
  return send_write(target, {.method = "DELETE", .path = get_object_path(target)}, write);
}

Outcome Clients::send_write(const Target& target, const client::Request& request,
                            const WriteHistory::Write& write) {
  history_.begin_write(target.object, write);
  const client::ApiResponse reply = cluster_.send_request_once(target.server, request);
  const bool was_deleted =
      request.method == "DELETE" && reply.status_code == client::ApiResponse::kNotFound &&
      reply.body["details"]["name"].text() == WriteHistory::get_object_name(target.object);
  Outcome outcome = reply.status_code / 100 == 4 ? Outcome::Refused : Outcome::Unknown;
  if (reply.is_ok() || was_deleted) outcome = Outcome::Acknowledged;
  history_.end_write(target.object, write, outcome);
  acknowledged_count_ += reply.is_ok() ? 1 : 0;
  if (reply.status_code != client::ApiResponse::kNotFound || was_deleted) {
    log_(fmt::format("client, server {}: {} {} {} -> {} {}", target.server, request.method,
                     request.format_target(), request.body, reply.status_code,
                     to_json(reply.body)));
  }
  return outcome;
}

Value Clients::make_empty_object(const Target& target) const {
  const Value metadata = Value::map(
      {{"namespace", "default"}, {"name", WriteHistory::get_object_name(target.object)}});
  return Value::map({{"apiVersion", api_.group + "/" + target.version},
                     {"kind", "Widget"},
                     {"metadata", metadata}});
}

std::string Clients::get_object_path(const Target& target) const {
  return client::Resource{api_.group + "/" + target.version, "widgets"}.format_object_path(
      make_empty_object(target));
}

}  // namespace crdsmith::testing::soak
