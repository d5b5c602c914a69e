// +groupName=optout.example.com
// +kubebuilder:ac:generate=true
// +k8s:applyconfiguration-gen=false
package v1

import "k8s.io/apimachinery/pkg/runtime/schema"

var SchemeGroupVersion = schema.GroupVersion{Group: "optout.example.com", Version: "v1"}
