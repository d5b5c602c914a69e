// +groupName=markers.example.com
// +versionName:=v2alpha1
package v2

import v1 "crdsmith.example/conformance/api/markers/v1"

// Sampler is the same in this version.
// +kubebuilder:unservedversion
// +kubebuilder:deprecatedversion:warning="Use v1, please"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:title="Second"
type Sampler v1.Sampler
