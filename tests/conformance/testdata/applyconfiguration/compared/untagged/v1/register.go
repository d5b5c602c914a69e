// +groupName=""
// +kubebuilder:ac:generate=true
package v1

import "k8s.io/apimachinery/pkg/runtime/schema"

var SchemeGroupVersion = schema.GroupVersion{Group: "", Version: "v1"}
