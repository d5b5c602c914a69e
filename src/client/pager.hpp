#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/api_client.hpp"

namespace crdsmith::client {

enum class ListDetail : std::uint8_t { Full, MetadataOnly };

Request make_list_request(const Resource& resource, ListDetail detail,
                          std::string label_selector = {});

// Reads a list in pages of about 1 MiB, regardless of the object size. If the continue token
// expires, the Pager resumes from the same key at a later resourceVersion, so each object that
// exists for the duration of the list operation is returned exactly once.
class Pager {
 public:
  Pager(ApiClient& client, Request request);

  bool is_done() const { return is_done_; }
  Result<std::vector<Value>> read_next_page();

  // Returns the query parameters of the last page request, which select the same keys in another
  // API version.
  const std::map<std::string, std::string>& get_last_query() const { return request_.query; }
  // Returns the resourceVersion of the first page.
  const std::string& get_resource_version() const { return resource_version_; }
  // Returns the length of the whole list, or `std::nullopt` if the server has not reported it.
  std::optional<std::size_t> get_total_count() const { return total_count_; }

 private:
  ApiClient& client_;
  Request request_;
  std::string continue_token_;
  std::size_t limit_;
  std::size_t item_count_ = 0;
  std::optional<std::size_t> total_count_;
  std::string resource_version_;
  bool is_done_ = false;
};

struct ObjectList {
  std::vector<Value> items;
  std::string resource_version;
};

Result<ObjectList> list_all_objects(ApiClient& client, Request request);

}  // namespace crdsmith::client
