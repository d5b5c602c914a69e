// Package v1 is the API of release two.
// +groupName=example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Widget is a replicated thing with a color.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WidgetSpec `json:"spec"`
}

// WidgetSpec is the desired state of a Widget.
type WidgetSpec struct {
	Paint Paint `json:"paint"`
	// +kubebuilder:validation:Minimum=0
	Size int32 `json:"size,omitempty"`
}

// Paint is how a Widget looks.
type Paint struct {
	Color string `json:"color"`
}
