#include "base/text.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/byte_encoding.hpp"
#include "base/time.hpp"

namespace crdsmith {
namespace {

using namespace std::chrono_literals;

TEST(Text, SuggestsOnlySimilarNames) {
  const std::vector<std::string> names = {"widgets.example.com", "labels"};
  EXPECT_EQ(suggest_name("lables", names), "did you mean labels?");
  EXPECT_EQ(suggest_name("widgets", names), "did you mean widgets.example.com?");
  EXPECT_EQ(suggest_name("gadget", names, "look it up"), "look it up");
}

TEST(Time, ParsesDurationsAsKubectlDoes) {
  EXPECT_EQ(parse_duration("1m30s"), 90s);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("20"), 20s);
  for (const char* text : {"", "-1s", "1d", "s", "1m30", "..", "99999999999h"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Time, ParsesTimestampsInAnyTimeZone) {
  const Timestamp noon = std::chrono::sys_days(2030y / 1 / 2) + 12h;
  EXPECT_EQ(parse_timestamp("2030-01-02T12:00:00Z"), noon);
  EXPECT_EQ(parse_timestamp("2030-01-02T12:00:00.987654321Z"), noon);
  EXPECT_EQ(parse_timestamp("2030-01-02T04:00:00.5-08:00"), noon);
  EXPECT_EQ(parse_timestamp("tomorrow"), std::nullopt);
}

TEST(Encoding, DecodesWrappedBase64AndRejectsOtherText) {
  EXPECT_EQ(decode_base64("aGVs\r\nbG8=\n"), "hello");
  EXPECT_EQ(decode_base64("-----BEGIN CERTIFICATE-----"), std::nullopt);
  EXPECT_EQ(decode_base64("a!b?"), std::nullopt);
}

RC_GTEST_PROP(Encoding, Base64RoundTrips, (const std::string& bytes)) {
  RC_ASSERT(decode_base64(encode_base64(bytes)).value_or("none") == bytes);
}

}  // namespace
}  // namespace crdsmith
