// +k8s:deepcopy-gen=package,register

// Package legacy uses the markers of deepcopy-gen.
package legacy

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Widget has its marker in the comment group before its documentation.
type Widget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	Parts []Part
}

type Part struct {
	Name *string
}

// +k8s:deepcopy-gen=false
type Disabled struct{}

// +k8s:deepcopy-gen=false
// +kubebuilder:object:generate=true
type Overridden struct{}

// +k8s:deepcopy-gen:interfaces=example.com/other.Object
type OtherInterface struct{}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=false
type NotRoot struct{}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +k8s:deepcopy-gen:nonpointer-interfaces=true
type NonPointer struct {
	metav1.TypeMeta
}
