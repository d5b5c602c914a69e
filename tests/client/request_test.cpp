#include <gmock/gmock.h>

#include "client/http_api_client.hpp"

namespace crdsmith::client {
namespace {

TEST(Request, EscapesQueryAndFragmentDelimitersInNames) {
  const Resource resource{"a?b/v#1", "c?d"};
  const Request request{.path = resource.format_path("e f", "g?h"),
                        .query = {{"labelSelector", "i&j"}, {"unset", ""}}};
  EXPECT_EQ(request.format_target(),
            "/apis/a%3Fb/v%231/namespaces/e%20f/c%3Fd/g%3Fh?labelSelector=i%26j");
}

TEST(Request, RejectsPathTraversalInNames) {
  HttpApiClient client(Connection{}, ClientOptions{});
  for (const char* name : {"..", ".", "a/status", "../../secrets"}) {
    const auto response =
        client.send_request({.path = Resource{"v1", "pods"}.format_path("default", name)});
    ASSERT_FALSE(response);
    EXPECT_THAT(response.error().message, ::testing::StartsWith("a name cannot be . or .."));
  }
}

}  // namespace
}  // namespace crdsmith::client
