// The code that controller-gen generates for this package compiles, but is incorrect.

package v3

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:resource
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec `json:"spec"`
}

type Spec struct {
	Offset  int8 `json:"offset"`
	Outer   `json:"outer"`
	Derived Derived `json:"derived"`
	// +kubebuilder:default=on
	Mode string `json:"mode,omitempty"`
	// +kubebuilder:default={"no","Yes","y","OFF","true","1_000","0o7","2020-01-01","null","~","1e3","1:30"}
	Modes []string `json:"modes,omitempty"`
}

type Outer struct {
	Inner `json:",inline"`
}

type Inner struct {
	Depth int32 `json:"depth"`
}

type Defined Inner

type Derived struct {
	Defined `json:",inline"`
	Extra   string `json:"extra"`
}
