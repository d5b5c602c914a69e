#include <gmock/gmock.h>

#include "client/transport/redirect.hpp"
#include "client/transport/warning_header.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(WarningHeader, ReturnsTheTextsOfCode299) {
  EXPECT_THAT(client::parse_warning_header(
                  R"(299 - "a, \"b\" \\", 110 proxy "stale", 299 host:1 "é" "Sat, 25 Aug 2012")"),
              ElementsAre(R"(a, "b" \)", "é"));
  EXPECT_THAT(client::parse_warning_header(R"(299 - "unterminated)"), IsEmpty());
}

Result<client::HttpRequest> redirect_request(const client::HttpRequest& request, int status_code,
                                             const std::string& location) {
  return client::build_redirected_request(request,
                                          {.status_code = status_code, .location = location},
                                          {"https", "a.test", "443", "/prefix"});
}

client::HttpRequest make_authorized_put() {
  return {.method = "PUT",
          .target = "/apis/x",
          .headers = {"Impersonate-User: u", "Accept: */*", "Authorization: Bearer t"},
          .body = "{}",
          .credentials = std::make_shared<client::Credentials>("Bearer t", "certificate", "key")};
}

TEST(Redirect, KeepsTheMethodAndCredentialsWithinTheOrigin) {
  const client::HttpRequest original = make_authorized_put();
  const auto request = value_or_throw(redirect_request(original, 301, "y?watch=true"));
  EXPECT_EQ(request.target, "/prefix/apis/y?watch=true");
  EXPECT_EQ(request.method, "PUT");
  EXPECT_EQ(request.headers, original.headers);
  EXPECT_FALSE(value_or_throw(redirect_request(original, 307, "https://A.test/")).is_cross_origin);
}

TEST(Redirect, RemovesCredentialsOutsideTheOriginAndDoesNotRestoreThem) {
  for (const char* location :
       {"https://b.test/", "//sub.a.test/", "https://a.test:6443/", "https://a.test@b.test/"}) {
    const auto outside = value_or_throw(redirect_request(make_authorized_put(), 307, location));
    for (const auto& request :
         {outside, value_or_throw(redirect_request(outside, 307, "https://a.test/"))}) {
      EXPECT_THAT(request.headers, ElementsAre("Accept: */*")) << location;
      EXPECT_EQ(request.credentials->key, "") << location;
    }
  }
}

TEST(Redirect, RejectsADowngradeAndAChangeOfMethod) {
  const client::HttpRequest request = make_authorized_put();
  EXPECT_THAT(redirect_request(request, 307, "http://a.test/").error().message, HasSubstr("TLS"));
  EXPECT_THAT(redirect_request(request, 307, "ftp://a.test/").error().message,
              HasSubstr("not an http"));
  EXPECT_THAT(redirect_request(request, 303, "/").error().message, HasSubstr("PUT into a GET"));
}

}  // namespace
}  // namespace crdsmith::testing
