#include "k8s/release_changes.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace crdsmith::k8s {
namespace {

struct ReleaseChange {
  int minor;
  Change change;
};

using enum Change;

// The behavior changes of each Kubernetes release. To support a new release, add its changes and
// update kNewestVersion. A CEL library is listed with the first release that evaluates it; see
// cel::Environment.
constexpr auto kReleaseChanges = std::to_array<ReleaseChange>({
    // CEL library: IP addresses and CIDR ranges.
    {30, CelNetworks},

    // selectableFields is validated instead of dropped.
    {31, SelectableFields},
    // allOf, anyOf, oneOf and not may have `additionalProperties: false`.
    {31, FalseAdditionalPropertiesInJunctors},
    // The field paths of OpenAPI errors in a write to /status start with `status`.
    {31, StatusErrorPaths},
    // The receiver of optMap and optFlatMap may contain another such call, an empty literal or
    // optional.none().
    {31, CelChainedOptionalMaps},
    // A call of format with literal arguments is checked at compile time.
    {31, CelFormatLiteralCheck},
    // The name of the type of an optional is optional_type instead of optional.
    {31, CelOptionalTypeName},
    // CEL library: named formats.
    {31, CelNamedFormats},
    // CEL library: a field that is named as a reserved word needs no escaping.
    {31, CelKeywordFields},

    // A maxLength error reads "may not be more than N bytes".
    {32, TooLongInBytes},
    // The warning for a finalizer name that contains a dot recommends adding a path.
    {32, FinalizerPathWarning},
    // The domain of an email address may be an IP address in brackets (Go 1.23).
    {32, EmailDomainLiterals},
    // A group of an IPv6 address has four digits at most (Go 1.23).
    {32, FourDigitIpv6Groups},
    // CEL library: comprehensions with two variables.
    {32, CelTwoVariableMacros},
    // indexOf and lastIndexOf return -1 for an offset past the end of the string.
    {32, CelOffsetPastEnd},

    // A write to /status is ratcheted.
    {33, StatusRatcheting},
    // CEL library: semantic versions.
    {33, CelSemver},
    // containsCIDR accepts a range that starts after the start of the outer range (also in late
    // patch releases of 1.32).
    {33, CelUnmaskedInnerCidr},
    // first, last, unwrapOpt and optional.unwrap are declared.
    {33, CelOptionalLists},
    // The clause %e of format has no spaces around the multiplication sign.
    {33, CelCompactExponent},
    // For the run-time cost, an optional has the size of its value.
    {33, CelOptionalCostSize},

    // Errors quote values as JSON instead of in Go syntax.
    {34, JsonValuesInErrors},
    // Errors read "1 byte" and "1 item".
    {34, SingularUnits},
    // The detail of an error omits the field's name, and is empty for most Required errors.
    {34, ShortDetails},
    // A CRD gets a warning for each unrecognized format of a string.
    {34, UnrecognizedFormatWarning},
    // A URL's host in brackets must be an IPv6 address (Go 1.24.8, so also in late patch releases
    // of earlier minors).
    {34, UrlIpLiterals},
    // CEL library: sort, sortBy, distinct, flatten, slice, reverse and lists.range.
    {34, CelListExtensions},
    // lastIndexOf returns -1 for an empty string, instead of an error.
    {34, CelLastIndexInEmptyString},
    // Two objects that both have a null field can be equal.
    {34, CelNullFieldEquality},

    // The formats k8s-short-name and k8s-long-name are enforced.
    {35, NameFormats},
    // A CRD's status and conditions have the field observedGeneration.
    {35, CrdObservedGeneration},
    // The error of a failed CEL validation rule contains a scalar value instead of its type, and
    // omits a non-scalar value.
    {35, RuleErrorValues},
    // The Go field path in a decoding error includes the fields nested in items and
    // additionalProperties.
    {35, NestedDecodeErrorPaths},
    // Errors in labels read "a valid label key", and count bytes instead of characters.
    {35, LabelKeyMessages},

    // A number, and the bounds of its schema, must fit int32, int64 or float. A format applies only
    // to its own type.
    {36, NumericFormats},
    // A URL's host may have an opening bracket only at index 0 and, with the scheme http or https,
    // at most one colon (Go 1.26).
    {36, StrictUrlHosts},
    // A MAC address needs no separators (Go 1.26).
    {36, MacWithoutSeparators},
    // example and externalDocs count as keywords in the schemas of metadata and of int-or-string.
    {36, StructuralExamples},

    // multipleOf rounds the quotient to the nearest integer.
    {37, MultipleOfRounding},
    // The field path of an ownerReference error includes the list index. An empty field in
    // ownerReferences or managedFields is a Required error.
    {37, IndexedOwnerErrors},
    // A CRD gets a warning for a set of objects or arrays.
    {37, NonScalarSetWarning},
    // CEL library: includes.
    {37, CelIncludes},
    // `==` and `+` on sets and associative lists use typed items, and `==` counts duplicates.
    {37, CelTypedListOperations},
    // duration(int) is not declared.
    {37, CelNoIntDuration},
    // indexOf and lastIndexOf check the offset for an empty substring too.
    {37, CelEmptySubstringOffset},
    // lists.range rejects a negative size, and one above 1,000,000.
    {37, CelRangeLimits},
    // The minutes of a time zone offset must be from 0 to 59.
    {37, CelTimeZoneMinuteCheck},
    // The run-time cost of startsWith and endsWith depends on the argument, not on the receiver.
    {37, CelAffixCost},

    // minLength is a TooShort error, and minItems and minProperties are TooFew errors.
    {38, TooShortErrors},
    // The Required errors of ownerReferences and managedFields have no detail.
    {38, DeclarativeMetadata},
    // Every quantity that fits int64 is an integer, and a sum has a limited precision.
    {38, QuantityBounds},
    // CEL decodes the format byte with the standard alphabet instead of the URL-safe one.
    {38, StandardBase64},
    // CEL library: isMask.
    {38, CelCidrIsMask},
    // Reverts CelTimeZoneMinuteCheck.
    {38, CelLenientTimeZones},
    // Reverts CelOptionalCostSize.
    {38, CelOptionalUnitCostSize},
    // The error for an undeclared CEL name suggests similar names, and omits the container.
    {38, CelNameSuggestions},

    // `==` on IPs, CIDRs, quantities, formats and URLs has its own cost, and url() has the size of
    // its argument.
    {32, CostOfLibraryEquality},
    // dyn() has the size of its argument, the items of literals and of map() have a size, and a
    // variable of a comprehension over a dyn value has a size.
    {33, CostOfComputedValues},
    // maxLength limits the size of an int-or-string value.
    {34, CostOfIntOrString},
    // metadata.name has at most 253 characters, and metadata.generateName at most 252.
    {37, CostOfMetadataNames},
    // `matches(a, b)` costs as much as `a.matches(b)`.
    {37, CostOfGlobalMatches},
    // The result of a URL accessor has the size of the URL.
    {38, CostOfUrlAccessors},
    // `type(a) == type(b)` has a bounded cost.
    {38, CostOfTypeEquality},
    // Every field selection costs 1, and a field of a computed value has no size.
    {38, CostOfSelections},
    // Empty lists and optional items no longer contribute an item size, and a comprehension reads
    // the size of its range before its body.
    {38, CostOfListItems},
    // The core functions scale sizes without rounding error or overflow.
    {38, CostRounding},
});

constexpr auto kFirstMinors = [] {
  std::array<int, std::to_underlying(Count)> minors{};
  for (const ReleaseChange& row : kReleaseChanges)
    minors.at(std::to_underlying(row.change)) = row.minor;
  return minors;
}();
static_assert(kReleaseChanges.size() == kFirstMinors.size() && std::ranges::min(kFirstMinors) > 0,
              "each Change must have exactly one row");

}  // namespace

KubernetesVersion get_first_version(Change change) {
  return {kFirstMinors[std::to_underlying(change)]};
}

}  // namespace crdsmith::k8s
