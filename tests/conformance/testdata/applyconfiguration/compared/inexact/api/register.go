// +groupName=inexact.example.com
// +kubebuilder:ac:generate=true
package v3

import "k8s.io/apimachinery/pkg/runtime/schema"

var SchemeGroupVersion = schema.GroupVersion{Group: "inexact.example.com", Version: "v3"}
