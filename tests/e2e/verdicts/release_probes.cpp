#include "e2e/verdicts/release_probes.hpp"

#include <fmt/format.h>

#include <vector>

#include "encoding/json/json.hpp"
#include "support/fixtures/sample_crd.hpp"

namespace crdsmith::testing {
namespace {

using Gate = ReleaseProbe::Gate;

constexpr const char* kProbeString = "{type: string, maxLength: 60";
constexpr const char* kProbeIntegers = "{type: array, maxItems: 9, items: {type: integer}";
constexpr const char* kProbeSet =
    "{type: array, maxItems: 9, x-kubernetes-list-type: set, items: {type: integer}";
constexpr const char* kProbeResource =
    "{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: "
    "true}";

// `schema` is a YAML flow map without its closing brace.
std::string add_probe_rule(std::string_view rule, std::string_view schema = kProbeString) {
  return fmt::format("{}, x-kubernetes-validations: [{{rule: {}}}]}}", schema, to_json(rule));
}

std::vector<ReleaseProbe> make_object_probes() {
  using enum k8s::Change;
  return {
      {TooLongInBytes, "{type: string, maxLength: 2}", "abc"},
      {EmailDomainLiterals, "{type: string, format: email}", "'a@[1.2.3.4]'"},
      {FourDigitIpv6Groups, "{type: string, format: ipv6}", "'00001::'"},
      {JsonValuesInErrors,
       "{type: array, enum: [[1]], items: {x-kubernetes-preserve-unknown-fields: true}}",
       "[a, 1.5, {b: null}]"},
      {SingularUnits, "{type: array, maxItems: 1, items: {type: integer}}", "[1, 2]"},
      {ShortDetails, kProbeResource, "{metadata: {ownerReferences: [{apiVersion: v1, uid: a}]}}"},
      {UrlIpLiterals, "{type: string, format: uri}", "'http://[a]/'"},
      {NameFormats, "{type: string, format: k8s-short-name}", "a.b", Gate::EmulatedVersion},
      {NameFormats, "{type: string, format: k8s-long-name}", "a_b", Gate::EmulatedVersion},
      {RuleErrorValues, add_probe_rule("self == 'a'"), "b"},
      {RuleErrorValues, add_probe_rule("size(self) > 1", kProbeIntegers), "[1]"},
      {LabelKeyMessages, kProbeResource,
       "{apiVersion: v1, kind: A, metadata: {labels: {a/b/c: a}}}"},
      {NumericFormats, "{type: integer, format: int32}", "2147483648"},
      {NumericFormats, "{type: integer, format: int32, maximum: 4294967295}", "1"},
      {NumericFormats, "{type: integer, minimum: 0.5}", "0"},
      {NumericFormats, "{type: integer, minimum: -9223372036854775808}", "0"},
      {NumericFormats, "{type: integer, maximum: 9223372036854775807}", "0"},
      {NumericFormats, "{type: integer, format: int64}", "true"},
      {NumericFormats, "{type: number, format: float}", "3.5e38"},
      {NumericFormats, "{type: array, format: date, items: {type: integer}}", "a"},
      {StrictUrlHosts, "{type: string, format: uri}", "'http://a:b:1'"},
      {MacWithoutSeparators, "{type: string, format: mac}", "001a2b3c4d5e"},
      {MultipleOfRounding, "{type: number, multipleOf: 0.01}", "19.99"},
      {IndexedOwnerErrors, kProbeResource,
       "{apiVersion: v1, kind: A, metadata: {managedFields: [{operation: a}], ownerReferences: "
       "[{apiVersion: a/, kind: A, name: a, uid: a}]}}"},
      {TooShortErrors, "{type: string, minLength: 2}", "a"},
      {TooShortErrors, "{type: object, minProperties: 1}", "{}"},
      {DeclarativeMetadata, kProbeResource,
       "{apiVersion: v1, kind: A, metadata: {managedFields: [{manager: a}], ownerReferences: "
       "[{}]}}"},
  };
}

std::vector<ReleaseProbe> make_crd_probes() {
  using enum k8s::Change;
  return {
      {SelectableFields, "edit {version/selectableFields: [{jsonPath: .spec}]}"},
      {FalseAdditionalPropertiesInJunctors, "{type: object, not: {additionalProperties: false}}"},
      {NestedDecodeErrorPaths, "{type: array, items: {type: 3}}"},
      {CrdObservedGeneration, "edit {status: {observedGeneration: 1}}"},
      {StructuralExamples, "edit {root/properties/metadata/example: {}}"},
      {StructuralExamples,
       "{x-kubernetes-int-or-string: true, anyOf: [{type: integer, example: 1}, {type: string}]}"},
  };
}

std::vector<ReleaseProbe> make_cel_probes() {
  using enum k8s::Change;
  using enum Gate;
  return {
      {CelNetworks, add_probe_rule("isIP(self)"), "1.2.3.4", NewRuleLibrary},
      {CelNamedFormats, add_probe_rule("format.named(self).hasValue()"), "uri", NewRuleLibrary},
      {CelKeywordFields,
       add_probe_rule("self.namespace > 1",
                      "{type: object, properties: {namespace: {type: integer}}"),
       "{namespace: 2}", NewRuleLibrary},
      {CelNullFieldEquality,
       add_probe_rule("self == self",
                      "{type: object, properties: {a: {type: string, nullable: true}}"),
       "{a: null}"},
      {CelTwoVariableMacros, add_probe_rule("self.all(i, x, i < x)", kProbeIntegers), "[1]",
       NewRuleLibrary},
      {CelSemver, add_probe_rule("isSemver(self)"), "1.0.0", NewRuleLibrary},
      {CelListExtensions, add_probe_rule("self.sort() == [1, 2]", kProbeIntegers), "[2, 1]",
       NewRuleLibrary},
      {CelListExtensions, add_probe_rule("self.sortBy(x, -x) == [2, 1]", kProbeIntegers), "[1, 2]",
       NewRuleLibrary},
      {CelIncludes, add_probe_rule("self.includes(1) && self[0].includes(2)", kProbeIntegers),
       "[2, 1]", NewRuleLibrary},
      {CelCidrIsMask, add_probe_rule("cidr(self).isMask()"), "10.0.0.0/8", NewRuleLibrary},
      {CelChainedOptionalMaps,
       add_probe_rule("self[?0].optMap(x, x).optMap(x, x).hasValue()", kProbeIntegers), "[1]"},
      {CelFormatLiteralCheck, add_probe_rule("'%d'.format([self]) == ''")},
      {CelOptionalTypeName, add_probe_rule("self.format([optional.of(1)]) == ''"), "'%d'"},
      {CelCompactExponent, add_probe_rule("size(self.format([1.0])) == 13"), "'%e'"},
      {CelUnmaskedInnerCidr, add_probe_rule("cidr('10.0.0.0/8').containsCIDR(self)"),
       "10.1.0.0/16"},
      {CelOffsetPastEnd, add_probe_rule("self.indexOf('a', 1) < 0"), "a"},
      {CelOptionalLists, add_probe_rule("self.first().hasValue()", kProbeIntegers), "[1]"},
      {CelLastIndexInEmptyString, add_probe_rule("self.lastIndexOf('a') < 0"), "''"},
      {CelTypedListOperations, add_probe_rule("self == [1, 1]", kProbeSet), "[1, 2]"},
      {CelNoIntDuration, add_probe_rule("duration(size(self)) > duration('0s')"), "a"},
      {CelEmptySubstringOffset, add_probe_rule("self.indexOf('', 5) == 5"), "a"},
      {CelRangeLimits, add_probe_rule("size(self) > 0 ? lists.range(-1) == [] : true"), "a"},
      {CelTimeZoneMinuteCheck, add_probe_rule("timestamp(0).getHours(self) == 2"), "'1:60'"},
      {CelLenientTimeZones, add_probe_rule("timestamp(0).getHours(self) == 2"), "'1:60'"},
      {QuantityBounds, add_probe_rule("quantity(self).isInteger()"), "'9223372036854775807'"},
      {QuantityBounds,
       add_probe_rule(
           "quantity('1e40').add(1).compareTo(quantity('1e40').add(quantity(self))) == 0"),
       "'2'"},
      {StandardBase64, add_probe_rule("size(self) == 3", "{type: string, format: byte"), "a+/9"},
      {CelNameSuggestions,
       add_probe_rule("slef == 'a' || self.startWith('a') || sel.a || set.contains([1], [1])")},
      {CelNameSuggestions,
       add_probe_rule(
           "sizes(self) > 0 || self.isLink() || self.nane() || nothing || sets.contain")},
  };
}

}  // namespace

k8s::KubernetesVersion ReleaseProbe::get_first_version() const {
  return {k8s::get_first_version(change).minor + (gate == Gate::NewRuleLibrary ? 1 : 0)};
}

Value ReleaseProbe::make_crd() const {
  constexpr std::string_view kEditPrefix = "edit ";
  return make_sample_crd(schema.starts_with(kEditPrefix) ? schema.substr(kEditPrefix.size())
                                                         : "{field: " + schema + "}");
}

std::span<const ReleaseProbe> get_release_probes() {
  static const std::vector<ReleaseProbe> kProbes = [] {
    std::vector<ReleaseProbe> probes = make_object_probes();
    probes.append_range(make_crd_probes());
    probes.append_range(make_cel_probes());
    return probes;
  }();
  return kProbes;
}

}  // namespace crdsmith::testing
