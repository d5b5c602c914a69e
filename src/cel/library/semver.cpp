#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cel/library/libraries.hpp"
#include "k8s/formats/semver.hpp"

namespace crdsmith::cel {
namespace {

struct Version final : OpaqueWrapper<Version, formats::Semver> {
  std::string_view get_type_name() const override { return "kubernetes.Semver"; }
};

Result<formats::Semver> parse_version(Arguments a) {
  const bool normalizes = a.size() > 1 && a[1].get_bool();
  return normalizes ? formats::parse_loose_semver(a[0].get_text())
                    : formats::parse_semver(a[0].get_text());
}

Datum convert_to_version(Arguments a) { return Version::wrap_result(parse_version(a)); }
Datum is_semver(Arguments a) { return Datum::make_bool(parse_version(a).has_value()); }

template <std::size_t index>
Datum get_version_number(Arguments a) {
  return Datum::make_int(static_cast<std::int64_t>(Version::unwrap_value(a[0]).numbers[index]));
}

constexpr Overload kSemverOverloads[] = {
    {"semver(string) -> kubernetes.Semver", convert_to_version, get_one_pass_cost},
    {"semver(string, bool) -> kubernetes.Semver", convert_to_version, get_one_pass_cost},
    {"isSemver(string) -> bool", is_semver, get_one_pass_cost},
    {"isSemver(string, bool) -> bool", is_semver, get_one_pass_cost},
    {"<kubernetes.Semver>.major() -> int", get_version_number<0>},
    {"<kubernetes.Semver>.minor() -> int", get_version_number<1>},
    {"<kubernetes.Semver>.patch() -> int", get_version_number<2>},
    {"<kubernetes.Semver>.compareTo(kubernetes.Semver) -> int", compare_operands<Version>},
    {"<kubernetes.Semver>.isLessThan(kubernetes.Semver) -> bool", is_less_than<Version>},
    {"<kubernetes.Semver>.isGreaterThan(kubernetes.Semver) -> bool", is_greater_than<Version>},
};

}  // namespace

Library get_semver_library() { return kSemverOverloads; }

}  // namespace crdsmith::cel
