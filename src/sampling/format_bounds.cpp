#include "sampling/format_bounds.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.hpp"
#include "k8s/formats/openapi.hpp"

namespace crdsmith::sampling {
namespace {

#define HEX "[0-9a-fA-F]"
#define UUID(version, variant) \
  "^" HEX "{8}-?" HEX "{4}-?" version HEX "{3}-?" variant HEX "{3}-?" HEX "{12}$"
#define OCTET "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
#define IPV4 OCTET "(\\." OCTET "){3}"
#define DNS_LABEL "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
#define DAY "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"

constexpr FormatBounds kBounds[] = {
    {"bsonobjectid", "507f1f77bcf86cd799439011", "^" HEX "{24}$", nullptr},
    {"byte", "YQ==", "^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/][A-Za-z0-9+/=])$",
     nullptr},
    {"cidr", "10.0.0.0/8", "^[0-9a-fA-F:.]{2,}/[0-9]+$", "^" IPV4 "/(3[0-2]|[12]?[0-9])$"},
    {"creditcard", "4111111111111111", "[0-9]", "^4111111111111111$"},
    {"date", "2020-01-01", "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$", "^" DAY "$"},
    {"datetime", "2020-01-01T00:00:00Z",
     "^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}.",
     "^" DAY "T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z$"},
    {"duration", "1s", "[0-9]", "^([0-9]{1,5}(ns|us|ms|s|m|h)){1,4}$"},
    {"email", "a@example.com", "(?s).@.", "^[a-z0-9]+@[a-z0-9]+(\\.[a-z0-9]+)*$"},
    {"hexcolor", "#fff", "^#?(" HEX "{3}){1,2}$", nullptr},
    {"hostname", "example.com", "^[^\\s/:@_]{1,255}$", "^[a-z0-9]{1,63}$"},
    {"ipv4", "10.0.0.1", "^([0-9a-fA-F:]*:)?[0-9]+(\\.[0-9]+){3}$", "^" IPV4 "$"},
    {"ipv6", "::1", "^[0-9a-fA-F:.]{2,45}$", "^" HEX "{1,4}(:" HEX "{1,4}){7}$"},
    {"isbn", "0321751043", "[0-9]", "^0321751043$"},
    {"isbn10", "0321751043", "[0-9]", "^0321751043$"},
    {"isbn13", "9780321751041", "[0-9]", "^9780321751041$"},
    {"k8slongname", "a.example", "^" DNS_LABEL "(\\." DNS_LABEL ")*$", nullptr, 253},
    {"k8sshortname", "a", "^" DNS_LABEL "$", nullptr, 63},
    {"mac", "00:00:5e:00:53:01", "^[-0-9a-fA-F:.]{14,59}$", "^" HEX "{2}(:" HEX "{2}){5}$"},
    {"rgbcolor", "rgb(0,0,0)", "^rgb\\([\\s0-9,]{5,}\\)$",
     "^rgb\\(" OCTET "," OCTET "," OCTET "\\)$"},
    {"ssn", "123-45-6789", "^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$", nullptr},
    {"uri", "https://example.com/", "^(/|\\*$|[a-zA-Z][-+.a-zA-Z0-9]*:)",
     "^([a-z]+://[-.a-z0-9]+)?(/[-._a-zA-Z0-9]*)+$|^[a-z]+://[-.a-z0-9]+$"},
    {"uuid", "123e4567-e89b-12d3-a456-426614174000", UUID(HEX, HEX), nullptr},
    {"uuid3", "123e4567-e89b-32d3-a456-426614174000", UUID("3", HEX), nullptr},
    {"uuid4", "123e4567-e89b-42d3-a456-426614174000", UUID("4", "[89abAB]"), nullptr},
    {"uuid5", "123e4567-e89b-52d3-a456-426614174000", UUID("5", "[89abAB]"), nullptr},
};

}  // namespace

std::span<const char* const> get_edge_cases(std::string_view format) {
  static const std::map<std::string_view, std::vector<const char*>> kExamples = {
      {"cidr", {"::1/128", "10.0.0.1/32", "999.0.0.0/99"}},
      {"date", {"2024-02-29", "2023-02-31", "9999-99-99"}},
      {"datetime",
       {"2020-01-01T00:00:00+01:00", "2020-01-01t00:00:00.5z", "2023-02-31T00:00:00Z",
        "2020-01-01T00:00:00.0000000000000000000000000000000000000000000000000Z"}},
      {"duration", {"60m", "1h", "1.5h", "-1s", "2d"}},
      {"email", {"A <a+b@example.com>", "a@b@c"}},
      {"hostname", {"A.example", "é.example", "a..b", "-"}},
      {"ipv4", {"::ffff:255.255.255.255", "255.255.255.255", "999.999.999.999"}},
      {"ipv6", {"ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255", ":::"}},
      {"uri", {"/a", "a:b", "https://a/%"}}};
  const auto found = kExamples.find(format);
  return found != kExamples.end() ? std::span<const char* const>(found->second)
                                  : std::span<const char* const>();
}

std::span<const FormatBounds> list_format_bounds() { return kBounds; }

const FormatBounds* find_format_bounds(std::string_view format,
                                       k8s::KubernetesVersion kubernetes_version) {
  if (formats::find_string_format(format, kubernetes_version) == nullptr) return nullptr;
  const auto* found =
      std::ranges::find(kBounds, replace_all(format, "-", ""), &FormatBounds::format);
  return found != std::end(kBounds) ? found : nullptr;
}

}  // namespace crdsmith::sampling
