#include "rollout/cluster/live_crds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/thread_pool.hpp"
#include "client/pager.hpp"
#include "client/transport/backoff.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::rollout {

using namespace std::chrono_literals;

const client::Resource& get_crd_resource() {
  static const client::Resource kCrds{"apiextensions.k8s.io/v1", kCrdPlural};
  return kCrds;
}

std::string get_crd_path(std::string_view name) { return get_crd_resource().format_path("", name); }

client::Resource get_object_resource(const schema::Crd& crd, std::string_view version) {
  return {crd.get_api_version(version), crd.get_plural()};
}

Result<schema::Crd> get_crd(client::ApiClient& client, std::string_view name) {
  return schema::Crd(TRY(client.execute_request({.path = get_crd_path(name)})));
}

Result<std::vector<schema::Crd>> get_crds(client::ApiClient& client,
                                          const std::vector<std::string>& names) {
  constexpr std::size_t kConcurrency = 16;
  std::vector<Result<schema::Crd>> replies(names.size());
  for_each_index(names.size(), kConcurrency,
                 [&](std::size_t i) { replies[i] = get_crd(client, names[i]); });
  std::vector<schema::Crd> crds;
  crds.reserve(replies.size());
  for (Result<schema::Crd>& reply : replies) {
    if (!reply) return std::unexpected(std::move(reply).error());
    crds.push_back(std::move(*reply));
  }
  return crds;
}

Result<CrdListing> list_crds(client::ApiClient& client, const CrdSelector& selector) {
  const client::ObjectList listing = TRY(client::list_all_objects(
      client, client::make_list_request(get_crd_resource(), client::ListDetail::MetadataOnly,
                                        selector.label_selector)));
  std::vector<std::string> present;
  present.reserve(listing.items.size());
  for (const Value& crd : listing.items) present.push_back(k8s::format_object_name(crd));
  CrdListing selected{.revision =
                          parse_number<std::uint64_t>(listing.resource_version).value_or(0)};
  for (const std::string& name : selector.names) {
    if (!std::ranges::contains(present, name)) {
      return make_bad_input_error(fmt::format("the cluster has no CRD named {}", name),
                                  suggest_name(name, present, "crdsmith status lists the names"));
    }
    if (!std::ranges::contains(selected.names, name)) selected.names.push_back(name);
  }
  if (selector.names.empty()) selected.names = std::move(present);
  return selected;
}

Result<std::vector<std::string>> list_crd_names(client::ApiClient& client) {
  return TRY(list_crds(client)).names;
}

std::uint64_t get_revision(const Value& object) {
  return parse_number<std::uint64_t>(k8s::get_resource_version(object)).value_or(0);
}

bool can_list_objects(const schema::Crd& crd) {
  return is_established(crd) && !crd.get_working_version().empty();
}

bool is_established(const schema::Crd& crd) {
  return crd.get_condition("Established")["status"].text() == "True";
}

Result<> reject_terminating_crd(const schema::Crd& crd) {
  if (crd.get_metadata()["deletionTimestamp"].is_null()) return {};
  return make_refused_error("the CRD is being deleted", "run again once it is deleted");
}

std::unexpected<Error> make_concurrent_change_error() {
  return make_incomplete_error("someone else changed the CRD meanwhile", "run again");
}

client::Request build_merge_patch(const std::string& resource_version, std::string path,
                                  std::string field_manager, Value patch) {
  if (!resource_version.empty()) {
    patch.ensure("metadata").ensure("resourceVersion") = resource_version;
  }
  return {.method = "PATCH",
          .path = std::move(path),
          .query = {{"fieldManager", std::move(field_manager)}},
          .body = to_json(patch),
          .content_type = client::kMergePatch};
}

client::Request make_dry_run_request(client::Request request) {
  request.query["dryRun"] = "All";
  return request;
}

Result<schema::Crd> update_crd_with_retry(
    client::ApiClient& client, schema::Crd crd,
    const std::function<Result<client::ApiResponse>(const schema::Crd&)>& write,
    const std::function<bool(const schema::Crd&)>& is_still_valid) {
  const Value uid = crd.get_metadata()["uid"];
  for (client::Backoff backoff(10ms, 500ms);;) {
    client::ApiResponse reply = TRY(write(crd));
    if (reply.is_ok()) return schema::Crd(std::move(reply.body));
    if (reply.status_code != client::ApiResponse::kConflict || !backoff.wait_before_retry(10s))
      return reply.to_error();
    crd = TRY(get_crd(client, crd.get_name()));
    if (crd.get_metadata()["uid"] != uid || !is_still_valid(crd))
      return make_concurrent_change_error();
  }
}

}  // namespace crdsmith::rollout
