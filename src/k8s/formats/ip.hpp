#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "k8s/kubernetes_version.hpp"

// Error messages match those of Go's netip.
namespace crdsmith::formats {

// Kubernetes still allows leading zeros in the formats ipv4 and cidr.
enum class LeadingZeros : std::uint8_t { Rejected, Allowed, AllowedInHexGroups };

// Returns the LeadingZeros mode of Go's net/netip in the API server of `kubernetes_version`.
LeadingZeros get_netip_leading_zeros(k8s::KubernetesVersion kubernetes_version);

struct Ip {
  unsigned __int128 bits = 0;
  int width = 32;  // In bits: 32 or 128.
  bool has_zone = false;

  // Returns true for an IPv4-mapped IPv6 address, such as ::ffff:1.2.3.4.
  bool is_ipv4_mapped() const { return width == 128 && bits >> 32U == 0xFFFF; }
  // Returns the address with all but the first `length` bits cleared.
  Ip apply_mask(int length) const;
  // Returns the RFC 5952 form, unless the address is IPv4-mapped or has a zone.
  std::string to_string() const;

  bool operator==(const Ip&) const = default;
};

struct Cidr {
  Ip ip;  // The address as parsed, with its host bits unmasked.
  int length = 0;

  bool contains(const Ip& other) const {
    return other.width == ip.width && other.apply_mask(length) == ip.apply_mask(length);
  }

  bool operator==(const Cidr&) const = default;
};

Result<Ip> parse_ip(std::string_view text, LeadingZeros zeros = LeadingZeros::Rejected);
Result<Cidr> parse_cidr(std::string_view text, LeadingZeros zeros = LeadingZeros::Rejected);

}  // namespace crdsmith::formats
