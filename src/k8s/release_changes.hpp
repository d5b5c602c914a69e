#pragma once

#include <cstdint>

#include "k8s/kubernetes_version.hpp"

// No public header of a component includes this header, so adding an enumerator recompiles only the
// source files that include it directly.
namespace crdsmith::k8s {

// A change to the API server's validation results or messages. release_changes.cpp defines the
// release and the description of each change.
enum class Change : std::uint8_t {
  // Changes to the validation result of a custom resource.
  EmailDomainLiterals,
  FourDigitIpv6Groups,
  StatusRatcheting,
  UrlIpLiterals,
  NameFormats,
  NumericFormats,
  StrictUrlHosts,
  MacWithoutSeparators,
  MultipleOfRounding,

  // Changes to the validation result of a CRD.
  SelectableFields,
  FalseAdditionalPropertiesInJunctors,
  CrdObservedGeneration,
  StructuralExamples,

  // Messages and warnings.
  StatusErrorPaths,
  TooLongInBytes,
  FinalizerPathWarning,
  JsonValuesInErrors,
  SingularUnits,
  ShortDetails,
  UnrecognizedFormatWarning,
  RuleErrorValues,
  NestedDecodeErrorPaths,
  LabelKeyMessages,
  IndexedOwnerErrors,
  NonScalarSetWarning,
  TooShortErrors,
  DeclarativeMetadata,
  CelNameSuggestions,

  // CEL.
  CelNetworks,
  CelChainedOptionalMaps,
  CelFormatLiteralCheck,
  CelOptionalTypeName,
  CelNamedFormats,
  CelKeywordFields,
  CelTwoVariableMacros,
  CelOffsetPastEnd,
  CelSemver,
  CelUnmaskedInnerCidr,
  CelOptionalLists,
  CelCompactExponent,
  CelOptionalCostSize,
  CelListExtensions,
  CelLastIndexInEmptyString,
  CelNullFieldEquality,
  CelIncludes,
  CelTypedListOperations,
  CelNoIntDuration,
  CelEmptySubstringOffset,
  CelRangeLimits,
  CelTimeZoneMinuteCheck,
  CelAffixCost,
  QuantityBounds,
  StandardBase64,
  CelCidrIsMask,
  CelLenientTimeZones,
  CelOptionalUnitCostSize,

  // The cost of CEL expressions.
  CostOfLibraryEquality,
  CostOfComputedValues,
  CostOfIntOrString,
  CostOfMetadataNames,
  CostOfGlobalMatches,
  CostOfUrlAccessors,
  CostOfTypeEquality,
  CostOfSelections,
  CostOfListItems,
  CostRounding,

  Count,
};

// Returns the first release that has `change`.
KubernetesVersion get_first_version(Change change);

inline bool has_change(KubernetesVersion version, Change change) {
  return version >= get_first_version(change);
}

}  // namespace crdsmith::k8s
