#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/ip.hpp"

// IP addresses and CIDR ranges.
namespace crdsmith::cel {
namespace {

using formats::Cidr;
using formats::Ip;
using formats::quote_go_string;

struct Address final : OpaqueWrapper<Address, Ip> {
  std::string_view get_type_name() const override { return "net.IP"; }
  std::size_t get_cost_size() const override { return wrapped.width / 8; }
};

struct Network final : OpaqueWrapper<Network, Cidr> {
  std::string_view get_type_name() const override { return "net.CIDR"; }
  std::size_t get_cost_size() const override { return (wrapped.length + 7) / 8; }
};

constexpr std::string_view kNetworkErrorPrefix =
    "network address parse error during conversion from string: ";

std::unexpected<Error> make_mapped_address_error(std::string_view text) {
  return make_bad_input_error(
      fmt::format("IPv4-mapped IPv6 address {} is not allowed", quote_go_string(text)));
}

Result<Ip> parse_address(std::string_view text) {
  auto ip = formats::parse_ip(text, formats::get_netip_leading_zeros(get_current_version()));
  if (!ip) {
    return make_bad_input_error(
        fmt::format("IP Address {} parse error during conversion from string: {}",
                    quote_go_string(text), ip.error().message));
  }
  if (ip->has_zone) {
    return make_bad_input_error(
        fmt::format("IP address {} with zone value is not allowed", quote_go_string(text)));
  }
  if (ip->is_ipv4_mapped()) return make_mapped_address_error(text);
  return ip;
}

Result<Cidr> parse_network(std::string_view text) {
  auto cidr = formats::parse_cidr(text, formats::get_netip_leading_zeros(get_current_version()));
  if (!cidr) return make_bad_input_error(std::string(kNetworkErrorPrefix) + cidr.error().message);
  if (cidr->ip.is_ipv4_mapped()) return make_mapped_address_error(text);
  return cidr;
}

Datum convert_to_address(Arguments a) {
  return Address::wrap_result(parse_address(a.back().get_text()));
}
Datum convert_to_network(Arguments a) {
  return Network::wrap_result(parse_network(a.back().get_text()), kNetworkErrorPrefix);
}

Datum is_canonical_address(Arguments a) {
  const auto ip = parse_address(a[0].get_text());
  return ip ? Datum::make_bool(ip->to_string() == a[0].get_text())
            : Datum::make_error(ip.error().message);
}

// Returns true if the first `length` bits of `ip` equal those of the 32-bit value `leading`.
bool has_bit_prefix(const Ip& ip, std::uint32_t leading, int length) {
  return ip.bits >> (ip.width - length) == leading >> (32 - length);
}

bool is_unspecified(const Ip& ip) { return ip.bits == 0; }
bool is_loopback(const Ip& ip) {
  return ip.width == 32 ? has_bit_prefix(ip, 0x7F000000, 8) : ip.bits == 1;
}
bool is_link_local_unicast(const Ip& ip) {
  return ip.width == 32 ? has_bit_prefix(ip, 0xA9FE0000, 16) : has_bit_prefix(ip, 0xFE800000, 10);
}
bool is_link_local_multicast(const Ip& ip) {
  return ip.width == 32 ? has_bit_prefix(ip, 0xE0000000, 24)
                        : (ip.bits >> 112U & 0xFF0FU) == 0xFF02;
}
bool is_global_unicast(const Ip& ip) {
  const bool is_multicast_or_broadcast =
      ip.width == 32 ? has_bit_prefix(ip, 0xE0000000, 4) || ip.bits == 0xFFFFFFFF
                     : has_bit_prefix(ip, 0xFF000000, 8);
  return !is_multicast_or_broadcast && !is_unspecified(ip) && !is_loopback(ip) &&
         !is_link_local_unicast(ip);
}

template <bool (*test)(const Ip&)>
Datum evaluate_address_predicate(Arguments a) {
  return Datum::make_bool(test(Address::unwrap_value(a[0])));
}

Datum contains_address(Arguments a) {
  const Datum other = a[1].get_kind() == Kind::String ? convert_to_address(a) : a[1];
  if (other.is_error()) return make_no_overload_error();
  return Datum::make_bool(Network::unwrap_value(a[0]).contains(Address::unwrap_value(other)));
}

Datum contains_network(Arguments a) {
  const Datum other = a[1].get_kind() == Kind::String ? convert_to_network(a) : a[1];
  if (other.is_error()) return other;
  const Cidr& outer = Network::unwrap_value(a[0]);
  const Cidr& inner = Network::unwrap_value(other);
  return Datum::make_bool(outer.length <= inner.length &&
                          (is_change_active(k8s::Change::CelUnmaskedInnerCidr)
                               ? outer.contains(inner.ip)
                               : outer.ip.apply_mask(outer.length) == inner.ip));
}

std::uint64_t get_contains_address_cost(Arguments a, const Datum&) {
  return get_traversal_cost(2 * a[0].get_cost_size()) +
         (a[1].get_kind() == Kind::String ? get_traversal_cost(a[1].get_cost_size()) : 0);
}

std::uint64_t get_contains_network_cost(Arguments a, const Datum& result) {
  return get_contains_address_cost(a, result) + get_traversal_cost(a[0].get_cost_size()) + 1;
}

Datum mask_network(Arguments a) {
  const auto& [ip, length] = Network::unwrap_value(a[0]);
  return Network::wrap_value({ip.apply_mask(length), length});
}

Datum format_network(Arguments a) {
  const auto& [ip, length] = Network::unwrap_value(a[0]);
  return Datum::make_string(fmt::format("{}/{}", ip.to_string(), length));
}

constexpr Overload kNetworkOverloads[] = {
    {"ip(string) -> net.IP", convert_to_address, get_one_pass_cost},
    {"isIP(string) -> bool",
     [](Arguments a) { return Datum::make_bool(parse_address(a[0].get_text()).has_value()); },
     get_one_pass_cost},
    {"ip.isCanonical(string) -> bool", is_canonical_address, get_two_pass_cost},
    {"string(net.IP) -> string",
     [](Arguments a) { return Datum::make_string(Address::unwrap_value(a[0]).to_string()); }},
    {"<net.IP>.family() -> int",
     [](Arguments a) { return Datum::make_int(Address::unwrap_value(a[0]).width == 32 ? 4 : 6); }},
    {"<net.IP>.isUnspecified() -> bool", evaluate_address_predicate<is_unspecified>},
    {"<net.IP>.isLoopback() -> bool", evaluate_address_predicate<is_loopback>},
    {"<net.IP>.isLinkLocalUnicast() -> bool", evaluate_address_predicate<is_link_local_unicast>},
    {"<net.IP>.isLinkLocalMulticast() -> bool",
     evaluate_address_predicate<is_link_local_multicast>},
    {"<net.IP>.isGlobalUnicast() -> bool", evaluate_address_predicate<is_global_unicast>},

    {"cidr(string) -> net.CIDR", convert_to_network, get_one_pass_cost},
    {"isCIDR(string) -> bool",
     [](Arguments a) { return Datum::make_bool(parse_network(a[0].get_text()).has_value()); },
     get_one_pass_cost},
    {"string(net.CIDR) -> string", format_network},
    {"<net.CIDR>.containsIP(string) -> bool", contains_address, get_contains_address_cost},
    {"<net.CIDR>.containsIP(net.IP) -> bool", contains_address, get_contains_address_cost},
    {"<net.CIDR>.containsCIDR(string) -> bool", contains_network, get_contains_network_cost},
    {"<net.CIDR>.containsCIDR(net.CIDR) -> bool", contains_network, get_contains_network_cost},
    {"<net.CIDR>.ip() -> net.IP",
     [](Arguments a) { return Address::wrap_value(Network::unwrap_value(a[0]).ip); }},
    {"<net.CIDR>.masked() -> net.CIDR", mask_network},
    {"<net.CIDR>.prefixLength() -> int",
     [](Arguments a) { return Datum::make_int(Network::unwrap_value(a[0]).length); }},
};

constexpr Overload kNetworkMaskOverloads[] = {
    {"<net.CIDR>.isMask() -> bool",
     [](Arguments a) { return evaluate_equality(a[0], mask_network(a)); }},
};

}  // namespace

Library get_network_library() { return kNetworkOverloads; }
Library get_network_mask_library() { return kNetworkMaskOverloads; }

}  // namespace crdsmith::cel
