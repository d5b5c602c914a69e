#include "client/pager.hpp"

#include <algorithm>

namespace crdsmith::client {
namespace {

constexpr std::size_t kPageBytes = std::size_t{1} << 20U;
constexpr std::size_t kInitialPageSize = 50;
constexpr std::size_t kMaxPageSize = 2000;

}  // namespace

Request make_list_request(const Resource& resource, ListDetail detail, std::string label_selector) {
  Request request{.path = resource.format_path(),
                  .query = {{"labelSelector", std::move(label_selector)}}};
  if (detail == ListDetail::MetadataOnly) {
    request.accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
  }
  return request;
}

Pager::Pager(ApiClient& client, Request request)
    : client_(client), request_(std::move(request)), limit_(kInitialPageSize) {}

Result<std::vector<Value>> Pager::read_next_page() {
  request_.query["limit"] = std::to_string(limit_);
  request_.query["continue"] = continue_token_;

  ApiResponse response = TRY(client_.send_request(request_));

  const Value& metadata = response.body["metadata"];
  continue_token_ = metadata["continue"].text();
  if (response.status_code == ApiResponse::kGone && !continue_token_.empty() &&
      continue_token_ != request_.query["continue"]) {
    return std::vector<Value>();
  }
  if (!response.is_ok()) return response.to_error();
  // A response that is not a list must not be treated as an empty list. Kubernetes 1.30 omits
  // `items` from an empty ValidatingAdmissionPolicyList.
  if (response.body.find("items") == nullptr && !response.body["kind"].text().ends_with("List")) {
    return make_incomplete_error("the reply to " + request_.path + " is not a list",
                                 "check that the kubeconfig's server is a Kubernetes API server");
  }

  is_done_ = continue_token_.empty();
  if (resource_version_.empty()) resource_version_ = metadata["resourceVersion"].text();
  Value* const item_list = response.body.find("items");
  const auto items = item_list != nullptr ? item_list->items() : std::span<Value>();
  item_count_ += items.size();
  if (const Value& remaining_count = metadata["remainingItemCount"];
      is_done_ || !remaining_count.is_null()) {
    total_count_ = item_count_ + remaining_count.integer();
  }
  if (!items.empty()) {
    limit_ =
        std::clamp<std::size_t>(kPageBytes * items.size() / response.body_size, 1, kMaxPageSize);
  }
  return std::vector<Value>(std::move_iterator(items.begin()), std::move_iterator(items.end()));
}

Result<ObjectList> list_all_objects(ApiClient& client, Request request) {
  Pager pager(client, std::move(request));
  ObjectList list;
  while (!pager.is_done()) {
    for (Value& item : TRY(pager.read_next_page())) list.items.push_back(std::move(item));
  }
  list.resource_version = pager.get_resource_version();
  return list;
}

}  // namespace crdsmith::client
