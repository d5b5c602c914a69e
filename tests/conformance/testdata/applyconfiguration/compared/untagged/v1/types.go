package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Widget has no kubebuilder marker, so the package has no schema and no Extract functions.
// +genclient
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

// Ignored has no marker that enables it.
type Ignored struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}
