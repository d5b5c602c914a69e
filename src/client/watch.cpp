#include "client/watch.hpp"

#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::client {

using namespace std::chrono_literals;

Watch::Watch(ApiClient& client, const Resource& resource, std::string resource_version)
    : client_(client),
      request_{.path = resource.format_path(),
               .query = {{"watch", "true"},
                         {"allowWatchBookmarks", "true"},
                         {"resourceVersion", std::move(resource_version)}}},
      reconnect_backoff_(20ms, 500ms) {}

Result<std::optional<Watch::Event>> Watch::read_next_event(Clock::time_point deadline) {
  while (Clock::now() < deadline) {
    if (!stream_) stream_.emplace(TRY(client_.open_stream(request_)));
    const std::optional<std::string> line = stream_->read_line(deadline);
    if (!line && !stream_->get_end_time()) break;

    Value event = line ? parse_json(*line, "").value_or(Value()) : Value();
    const std::string& type = event["type"].text();
    if (type.empty() || type == "ERROR") {
      if (event["object"]["code"].integer() == ApiResponse::kGone)
        request_.query.erase("resourceVersion");
      stream_.reset();
      reconnect_backoff_.wait_before_retry(Duration::max());
      continue;
    }
    request_.query["resourceVersion"] = k8s::get_resource_version(event["object"]);
    if (type != "BOOKMARK") return Event{type == "DELETED", std::move(event.ensure("object"))};
  }
  return std::nullopt;
}

}  // namespace crdsmith::client
