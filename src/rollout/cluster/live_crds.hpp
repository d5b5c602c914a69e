#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "client/api_client.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// The field manager of writes that must not own any field.
inline constexpr const char* kMigrationManager = "crdsmith-migrate";

inline constexpr const char* kCrdGroup = "apiextensions.k8s.io";
inline constexpr const char* kCrdPlural = "customresourcedefinitions";

const client::Resource& get_crd_resource();
std::string get_crd_path(std::string_view name);
client::Resource get_object_resource(const schema::Crd& crd, std::string_view version);

Result<schema::Crd> get_crd(client::ApiClient& client, std::string_view name);
Result<std::vector<schema::Crd>> get_crds(client::ApiClient& client,
                                          const std::vector<std::string>& names);

// Selects the named CRDs, those that match `label_selector`, or all if both are empty.
struct CrdSelector {
  std::vector<std::string> names;
  std::string label_selector;
};

struct CrdListing {
  std::vector<std::string> names;
  std::uint64_t revision = 0;  // The etcd revision at which the list was read.
};

// Returns an error if `selector` names a CRD that does not exist.
Result<CrdListing> list_crds(client::ApiClient& client, const CrdSelector& selector = {});
Result<std::vector<std::string>> list_crd_names(client::ApiClient& client);

// Returns zero if the resourceVersion of `object` is not a number, so that it is never later than
// any other.
std::uint64_t get_revision(const Value& object);

bool is_established(const schema::Crd& crd);
// Returns whether `crd` is established and has a served version.
bool can_list_objects(const schema::Crd& crd);
Result<> reject_terminating_crd(const schema::Crd& crd);
std::unexpected<Error> make_concurrent_change_error();

// The patch conflicts unless the object has `resource_version`, if that is not empty.
client::Request build_merge_patch(const std::string& resource_version, std::string path,
                                  std::string field_manager, Value patch);
client::Request make_dry_run_request(client::Request request);

// Calls `write`, which sends the resourceVersion of its argument. After a conflict it reads the CRD
// again and retries, unless `is_still_valid` rejects the newer CRD.
Result<schema::Crd> update_crd_with_retry(
    client::ApiClient& client, schema::Crd crd,
    const std::function<Result<client::ApiResponse>(const schema::Crd&)>& write,
    const std::function<bool(const schema::Crd&)>& is_still_valid);

}  // namespace crdsmith::rollout
