#include <gmock/gmock.h>

#include "base/go_duration.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/dates.hpp"
#include "k8s/formats/ip.hpp"
#include "k8s/formats/names.hpp"
#include "k8s/formats/numbers.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/formats/quantity.hpp"
#include "k8s/formats/semver.hpp"
#include "support/random/generators.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::formats {
namespace {

using ::testing::ElementsAre;
using testing::generate_bounded_int;
using ::testing::StartsWith;
using testing::value_or_throw;

TEST(Formats, LookupIgnoresDashes) {
  EXPECT_EQ(find_string_format("date-time"), find_string_format("datetime"));
  EXPECT_EQ(find_string_format("k8s-short-name", {34}), nullptr);
  EXPECT_NE(find_string_format("k8s-short-name", {35}), nullptr);
  EXPECT_EQ(find_string_format("DateTime"), nullptr);
  EXPECT_EQ(find_string_format("int32"), nullptr);
}

TEST(Formats, MatchesApiServerEdgeCases) {
  struct Row {
    const char* format;
    const char* valid;
    const char* invalid;
  };
  for (const auto& [format, valid, invalid] :
       std::vector<Row>{{"ipv4", "010.0.0.1", "1.2.3"},
                        {"ipv6", "::ffff:1.2.3.4", "fe80::1%eth0"},
                        {"hostname", "a-b", "ab-c"},
                        {"byte", "aGk=", ""},
                        {"duration", "about 3 days", "3 years"},
                        {"date-time", "2020-01-01t00:00:00z", "2020-01-01T00:00:00"},
                        {"email", "Al <a@b>", "a@b, c@d"},
                        {"uri", "/path", "example.com"}}) {
    EXPECT_TRUE(find_string_format(format)(valid)) << valid;
    EXPECT_FALSE(find_string_format(format)(invalid)) << invalid;
  }
}

TEST(Formats, ReportsEachNameError) {
  EXPECT_THAT(validate_qualified_name("example.com/My_name"), ElementsAre());
  EXPECT_THAT(validate_qualified_name("/"),
              ElementsAre("prefix part must be non-empty", "name part must be non-empty",
                          StartsWith("name part must consist of")));
  EXPECT_THAT(validate_dns1035_label(std::string(64, '1')),
              ElementsAre("must be no more than 63 characters", StartsWith("a DNS-1035 label")));
}

TEST(Formats, QuotesStringsAsGoDoes) {
  EXPECT_EQ(quote_go_string("é\"\n\x01\u00a0\xff"), R"("é\"\n\x01\u00a0\xff")");
}

TEST(Formats, OrdersSemanticVersions) {
  const std::vector<std::string> ordered = {"1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1",
                                            "1.0.0",   "1.2.0",    "1.10.0"};
  for (std::size_t i = 1; i < ordered.size(); ++i) {
    EXPECT_TRUE(value_or_throw(parse_semver(ordered[i - 1])) <
                value_or_throw(parse_semver(ordered[i])))
        << ordered[i];
  }
}

TEST(Formats, FormattingAndParsingRoundTrip) {
  EXPECT_TRUE(rc::check([] {
    Ip ip{.width = 128};
    for (int i = 0; i < 8; ++i)
      ip.bits = ip.bits << 16U |
                static_cast<unsigned>(generate_bounded_int(2) * generate_bounded_int(0x10000));
    RC_ASSERT(parse_ip(ip.to_string()).value_or(Ip()) == ip);

    const Instant instant{std::int64_t{generate_bounded_int(2'000'000)} * 99'991,
                          generate_bounded_int(1'000'000'000),
                          (generate_bounded_int(2'000) - 1'000) * 60};
    const Instant read = parse_rfc3339(to_rfc3339(instant)).value_or(Instant());
    RC_ASSERT(read.seconds == instant.seconds && read.nanoseconds == instant.nanoseconds);

    const double real = *rc::gen::arbitrary<double>();
    RC_ASSERT(parse_go_double(format_go_double(real)) == real);
    const auto whole = *rc::gen::arbitrary<std::int64_t>();
    RC_ASSERT(parse_go_duration(std::to_string(whole) + "ns") == whole);
  }));
}

TEST(Formats, AddsAndComparesQuantitiesNumerically) {
  EXPECT_TRUE(rc::check([] {
    const auto left = std::int64_t{*rc::gen::arbitrary<std::int32_t>()};
    const auto right = std::int64_t{*rc::gen::arbitrary<std::int32_t>()};
    const Quantity thousands = value_or_throw(Quantity::parse(std::to_string(left) + "k"));
    const Quantity kibis = value_or_throw(Quantity::parse(std::to_string(right) + "Ki"));
    RC_ASSERT(value_or_throw(thousands.add(kibis)).to_integer() == left * 1000 + right * 1024);
    RC_ASSERT((thousands < kibis) == (left * 1000 < right * 1024));
  }));
}

}  // namespace
}  // namespace crdsmith::formats
