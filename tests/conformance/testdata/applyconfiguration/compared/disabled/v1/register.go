// +groupName=disabled.example.com
// +kubebuilder:ac:generate=false
package v1

import "k8s.io/apimachinery/pkg/runtime/schema"

var SchemeGroupVersion = schema.GroupVersion{Group: "disabled.example.com", Version: "v1"}
