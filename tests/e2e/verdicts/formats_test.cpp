#include <fmt/format.h>
#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "k8s/formats/openapi.hpp"
#include "support/random/text_mutation.hpp"

namespace crdsmith::testing {
namespace {

std::map<std::string, std::vector<std::string>> get_format_examples() {
  const std::vector<std::string> addresses = {
      "1.2.3.4",         "010.0.0.255",     "::",
      "::ffff:1.2.3.4",  "::ffff:01.2.3.4", "fe80::1%eth0",
      "1:2:3:4:5:6:7:8", "00001::1.2.3.4",  "1:2:3:4:5:6:1.2.3.4",
      "1:2:3:4:5:6:7::"};
  const std::vector<std::string> uuids = {"a8098c1a-f86e-31da-bd1a-00112444be1e",
                                          "A8098C1AF86E41DA9D1A00112444BE1E",
                                          "a8098c1a-f86e-51da-8d1a00112444be1e"};
  const std::vector<std::string> isbns = {"0321751043", "0-8044-2957-X", "978-0321751041",
                                          "978 3 16 148410 0"};
  const std::vector<std::string> times = {"2024-02-29T23:59:59Z", "2020-01-01t00:00:00.123+01:00",
                                          "2020-01-01T00:00:00x5-99:99",
                                          "2020-01-01T00:00:00Ztail"};
  return {
      {"bsonobjectid", {"507f1f77bcf86cd79943901A"}},
      {"byte", {"", "aGk=", "aA==", "a+/9aGVs"}},
      {"cidr", {"10.0.0.0/8", "010.0.0.1/032", "::/0", "2001:db8::1/128", "::ffff:1.2.3.4/100"}},
      {"creditcard",
       {"4111 1111 1111 1111", "4222222222222", "5500-0000-0000-0004", "340000000000009",
        "30000000000004", "6011000000000004", "3530111333300000", "180000000000002"}},
      {"date", {"2024-02-29", "0000-01-01", "1900-02-28", "9999-12-31"}},
      {"date-time", times},
      {"datetime", times},
      {"duration",
       {"0", "1h30m", "-1.5µs", "3 days", "2wk", "x 1 MINUTES", "1 year", "9223372036854775807ns",
        "99999999999999999999 s"}},
      {"email",
       {"a@b", "a.b+c@example.com", "Al B. <a@b.c>", "\"a \\\" b\"@c", "a@b (name (x))",
        "team: a@b;", "team: a@b, c@d;", "a@[1.2.3.4]", "a (c) \"d\" <é@b>",
        "=?utf-8?q?a=20?= <a@b>", "=?koi8?b?aGk=?= <a@b>", "a@b (=?koi8?q?a?=)"}},
      {"hexcolor", {"#fff", "A0b1C2"}},
      {"hostname",
       {"a", "a-b", "ab-c", "www.ex-ample.com", "1.2.ab", "é☃.рф", "a+b.co", std::string(63, 'a'),
        std::string(63, 'a') + "." + std::string(63, 'b')}},
      {"ipv4", addresses},
      {"ipv6", addresses},
      {"isbn", isbns},
      {"isbn10", isbns},
      {"isbn-13", isbns},
      {"mac", {"00:1a:2B:3c:4d:5e", "00-1a-2b-3c-4d-5e-6f-70", "001a.2b3c.4d5e", "001a2b3c4d5e"}},
      {"rgbcolor", {"rgb(0,10,255)", "rgb( 199 , 25,\t249 )"}},
      {"ssn", {"123-45-6789", "123 45-6789", "123456789"}},
      {"uri",
       {"*", "/a%20b?c#d", "https://u:p@example.com:80/a", "http://[fe80::1%25en0]:1", "a:b",
        "http://a:b:1", "//a/b", "http://%c3%a9/"}},
      {"uuid", uuids},
      {"uuid3", uuids},
      {"uuid4", uuids},
      {"uuid5", uuids},
      {"k8s-long-name", {"a.b-c", std::string(253, 'a')}},
      {"k8s-short-name", {"a-1", std::string(63, 'a')}},
      // These formats accept any string.
      {"password", {"a"}},
      {"int32", {"1"}},
      {"URI", {"/a"}},
      {"uri-reference", {"/a"}},
  };
}

using Formats = ClusterTest;

// CRDSMITH_SEED sets the seed of the mutated strings.
TEST_F(Formats, AcceptTheSameStringsAsTheServer) {
  const auto examples = get_format_examples();
  std::vector<std::string> fields;
  fields.reserve(examples.size());
  for (const auto& [format, texts] : examples) {
    fields.push_back(
        fmt::format("{0}: {{type: array, items: {{type: string, format: {0}}}}}", format));
  }
  widgets_.install_crd(widgets_.build_crd({{"v1", join_strings(fields)}}, "v1"));

  std::mt19937 engine(
      parse_number<unsigned>(get_environment_variable("CRDSMITH_SEED")).value_or(1));
  for (const auto& [format, samples] : examples) {
    const std::vector<std::string> texts = mutate_examples(samples, 300, engine);
    Value object = widgets_.build_object("v1", "w", "{}");
    object.ensure("spec").ensure(format) = Value::list_of(texts);
    const Value reply = value_or_throw(plane_.get_admin_client().send_request(
                                           {"POST",
                                            widgets_.get_resource("v1").format_path("default"),
                                            {{"dryRun", "All"}},
                                            to_json(object)}))
                            .body;
    std::set<std::string> refused;
    for (const Value& cause : reply["details"]["causes"].items()) {
      refused.insert(cause["field"].text());
    }
    const formats::FormatCheck check = formats::find_string_format(format, get_server_version());
    EXPECT_LT(refused.size(), texts.size()) << format;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      EXPECT_EQ(check == nullptr || check(texts[i]),
                !refused.contains(fmt::format("spec.{}[{}]", format, i)))
          << format << " " << to_json(texts[i]);
    }
  }
}

}  // namespace
}  // namespace crdsmith::testing
