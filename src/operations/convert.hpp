#pragma once

#include <string>
#include <vector>

#include "conversion/self_test/self_test.hpp"
#include "operations/manifest_edit.hpp"
#include "operations/object_stream.hpp"
#include "registry/loader.hpp"

namespace crdsmith::operations {

// Each CRD input is a separate source, so two may have different versions of one CRD.
Result<conversion::Converters> load_converters(const registry::RegistryInputs& definitions);

// Converts `object` and its managedFields. Returns the owned fields that `version` cannot
// represent, as "MANAGER: PATH", or a Refused error if an expression fails.
Result<std::vector<std::string>> convert_object(const conversion::Converter& converter,
                                                Value& object, std::string_view version);

struct ConvertRequest {
  registry::RegistryInputs definitions;
  std::string version;  // The target version, without the group.
  bool allow_invalid = false;
  bool allow_data_loss = false;                     // Applies only to `convert_manifests`.
  k8s::KubernetesVersionRange kubernetes_versions;  // The releases on which a result must be valid.
};

// Values that the version cannot represent are preserved in an annotation.
Result<StreamSummary> convert_objects(const ConvertRequest& request, const ObjectStream& stream);

// Adds no annotation: a value that the version cannot represent is an error, or is dropped if
// `allow_data_loss` is set. A Kustomize patch that the conversion would break is an error too.
Result<ManifestEdits> convert_manifests(const ConvertRequest& request,
                                        const std::vector<std::string>& inputs, Observer& observer);

struct SelfTestRequest {
  registry::RegistryInputs definitions;
  std::vector<std::string> example_inputs;  // Objects to test in addition to the generated ones.
  conversion::SelfTestOptions options;
};

// Calls `visit` for each ordered pair of versions of each CRD. Fails if no CRD has two versions.
Result<> test_round_trips(const SelfTestRequest& request,
                          const std::function<void(const std::string& crd_name,
                                                   const conversion::RoundTripResult&)>& visit);

// Returns the admission policies that protect the annotation of preserved values, sorted by CRD.
Result<std::vector<Value>> build_webhook_policies(const std::vector<std::string>& crd_inputs);

}  // namespace crdsmith::operations
