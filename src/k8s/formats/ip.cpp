#include "k8s/formats/ip.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::formats {
namespace {

// `remaining_text` is the input from the location of the error to the end.
std::unexpected<Error> make_ip_error(std::string_view reason,
                                     std::string_view remaining_text = {}) {
  return make_bad_input_error(
      remaining_text.empty() ? std::string(reason)
                             : fmt::format("{} (at {})", reason, quote_go_string(remaining_text)));
}

Result<std::uint32_t> parse_ipv4(std::string_view text, LeadingZeros zeros) {
  constexpr std::string_view kNoDigit = "IPv4 field must have at least one digit";
  std::uint32_t bits = 0;
  for (int field = 1;; ++field) {
    const std::string_view digits = consume_matching_prefix(text, is_digit);
    if (zeros != LeadingZeros::Allowed && digits.size() > 1 && digits.front() == '0') {
      return make_ip_error("IPv4 field has octet with leading zero");
    }
    const auto octet = parse_number<std::uint8_t>(digits);
    if (!octet && !digits.empty()) return make_ip_error("IPv4 field has value >255");
    if (!text.empty() && text.front() != '.') return make_ip_error("unexpected character", text);
    if (!octet || text == ".") return make_ip_error(kNoDigit, text);
    bits = bits << 8U | *octet;
    if (text.empty())
      return field == 4 ? Result<std::uint32_t>(bits) : make_ip_error("IPv4 address too short");
    text.remove_prefix(1);
    if (field == 4) return make_ip_error("IPv4 address too long");
  }
}

// The groups of an IPv6 address, on each side of its "::".
struct HexGroups {
  unsigned __int128 before_gap = 0;  // The groups, shifted to their final bit positions.
  unsigned __int128 after_gap = 0;
  int count = 0;
  bool has_gap = false;

  void add_group(std::uint16_t group) {
    ++count;
    if (has_gap) {
      after_gap = after_gap << 16U | group;
    } else {
      before_gap |= static_cast<unsigned __int128>(group) << (128 - 16 * count);
    }
  }
};

Result<> parse_embedded_ipv4(std::string_view text, LeadingZeros zeros, HexGroups& groups) {
  if (!groups.has_gap && groups.count != 6) {
    return make_ip_error("embedded IPv4 address must replace the final 2 fields of the address",
                         text);
  }
  if (groups.count > 6) {
    return make_ip_error("too many hex fields to fit an embedded IPv4 at the end of the address",
                         text);
  }
  const std::uint32_t bits = TRY(parse_ipv4(text, zeros));
  groups.add_group(static_cast<std::uint16_t>(bits >> 16U));
  groups.add_group(static_cast<std::uint16_t>(bits));
  return {};
}

Result<HexGroups> parse_hex_groups(std::string_view text, LeadingZeros zeros) {
  HexGroups groups{.has_gap = consume_prefix(text, "::")};
  while (!text.empty() || (groups.count == 0 && !groups.has_gap)) {
    const std::string_view start = text;
    if (groups.count == 8) return make_ip_error("trailing garbage after address", start);
    const std::string_view digits = consume_matching_prefix(text, is_hex);
    const auto group = parse_number<std::uint16_t>(digits, 16);
    if (digits.empty()) {
      return make_ip_error("each colon-separated field must have at least one digit", start);
    }
    if (zeros == LeadingZeros::Rejected && digits.size() > 4)
      return make_ip_error("each group must have 4 or less digits", start);
    if (!group) return make_ip_error("IPv6 field has value >=2^16", start);
    if (text.starts_with('.')) {
      TRY(parse_embedded_ipv4(start, zeros, groups));
      break;
    }
    groups.add_group(*group);
    if (text == ":") return make_ip_error("colon must be followed by more characters", text);
    if (!text.empty() && !consume_prefix(text, ":"))
      return make_ip_error("unexpected character, want colon", text);
    if (groups.has_gap && text.starts_with(':'))
      return make_ip_error("multiple :: in address", text);
    groups.has_gap |= consume_prefix(text, ":");
  }
  return groups;
}

Result<Ip> parse_address(std::string_view text, LeadingZeros zeros) {
  const std::size_t separator_offset = text.find_first_of(".:%");
  if (separator_offset == std::string_view::npos) return make_ip_error("unable to parse IP");
  if (text[separator_offset] == '%') return make_ip_error("missing IPv6 address");
  if (text[separator_offset] == '.') return Ip{.bits = TRY(parse_ipv4(text, zeros))};
  const auto [address, zone] = split_text_at_first_separator(text, '%');
  if (zone.empty() && address != text) return make_ip_error("zone must be a non-empty string");
  const HexGroups groups = TRY(parse_hex_groups(address, zeros));
  if (groups.count < 8 && !groups.has_gap) return make_ip_error("address string too short");
  if (groups.count == 8 && groups.has_gap) {
    return make_ip_error("the :: must expand to at least one field of zeros");
  }
  return Ip{.bits = groups.before_gap | groups.after_gap, .width = 128, .has_zone = !zone.empty()};
}

Result<Cidr> parse_prefix(std::string_view text, LeadingZeros zeros) {
  const std::size_t slash = text.rfind('/');
  if (slash == std::string_view::npos) return make_ip_error("no '/'");
  const Ip ip = TRY(parse_ip(text.substr(0, slash), zeros));
  if (ip.has_zone) return make_ip_error("IPv6 zones cannot be present in a prefix");
  const std::string_view digits = text.substr(slash + 1);
  const auto length = is_digits(digits) ? parse_number<std::int64_t>(digits) : std::nullopt;
  if (!length || (zeros != LeadingZeros::Allowed && digits.size() > 1 && digits.front() == '0')) {
    return make_ip_error("bad bits after slash: " + quote_go_string(digits));
  }
  if (*length > ip.width) return make_ip_error("prefix length out of range");
  return Cidr{ip, static_cast<int>(*length)};
}

}  // namespace

Ip Ip::apply_mask(int length) const {
  const int host_bit_count = width - length;
  return {.bits = length == 0 ? 0 : bits >> host_bit_count << host_bit_count, .width = width};
}

std::string Ip::to_string() const {
  const auto octet = [&](unsigned shift) { return static_cast<std::uint8_t>(bits >> shift); };
  if (width == 32) return fmt::format("{}.{}.{}.{}", octet(24), octet(16), octet(8), octet(0));
  std::array<std::uint16_t, 8> groups{};
  std::size_t gap_end = 0;
  std::size_t gap = 0;
  for (std::size_t index = 0, zeros = 0; index < groups.size(); ++index) {
    groups[index] = static_cast<std::uint16_t>(bits >> (112 - 16 * index));
    zeros = groups[index] == 0 ? zeros + 1 : 0;
    if (zeros <= gap) continue;
    gap = zeros;
    gap_end = index + 1;
  }
  const auto format_groups = [](std::span<const std::uint16_t> part) {
    return fmt::format("{:x}", fmt::join(part, ":"));
  };
  if (gap < 2) return format_groups(groups);
  return format_groups(std::span(groups).first(gap_end - gap)) +
         "::" + format_groups(std::span(groups).subspan(gap_end));
}

LeadingZeros get_netip_leading_zeros(k8s::KubernetesVersion kubernetes_version) {
  return k8s::has_change(kubernetes_version, k8s::Change::FourDigitIpv6Groups)
             ? LeadingZeros::Rejected
             : LeadingZeros::AllowedInHexGroups;
}

Result<Ip> parse_ip(std::string_view text, LeadingZeros zeros) {
  auto ip = parse_address(text, zeros);
  if (ip) return ip;
  return make_bad_input_error(
      fmt::format("ParseAddr({}): {}", quote_go_string(text), ip.error().message));
}

Result<Cidr> parse_cidr(std::string_view text, LeadingZeros zeros) {
  auto cidr = parse_prefix(text, zeros);
  if (cidr) return cidr;
  return make_bad_input_error(
      fmt::format("netip.ParsePrefix({}): {}", quote_go_string(text), cidr.error().message));
}

}  // namespace crdsmith::formats
