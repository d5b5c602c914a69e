// +groupName=corrected.example.com
// +kubebuilder:ac:generate=true
// +kubebuilder:ac:output:package=../apply
package v1

import "k8s.io/apimachinery/pkg/runtime/schema"

var SchemeGroupVersion = schema.GroupVersion{Group: "corrected.example.com", Version: "v1"}
