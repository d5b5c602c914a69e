// controller-gen fails on each field of WidgetSpec, or generates code that does not compile, or
// code that is incorrect.
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"crdsmith.example/conformance/corrected/imported"
)

// +kubebuilder:resource
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              WidgetSpec `json:"spec"`
}

func (w *Widget) DeepCopyObject() runtime.Object { panic("not called") }

type WidgetSpec struct {
	imported.Endpoint `json:",inline"`
	imported.Template `json:"template,omitzero"`
	Outer             `json:"outer,omitzero"`

	Offset   int8       `json:"offset,omitempty"`
	Letter   rune       `json:"letter,omitempty"`
	Names    []*string  `json:"names,omitempty"`
	First    *[]Item    `json:"first,omitempty"`
	Second   *[]Item    `json:"second,omitempty"`
	Private  private    `json:"private,omitzero"`
	Settings Settings   `json:"settings,omitzero"`
	Derived  Derived    `json:"derived,omitzero"`
	Page     Page[Item] `json:"page,omitzero"`
	// +listType=map
	// +listMapKey=name
	Items Items `json:"items,omitempty"`
	// +kubebuilder:default="`date`"
	Command string `json:"command,omitempty"`
}

type Item struct {
	Name string `json:"name"`
}

type Items []Item

type Page[T any] struct {
	// +listType=map
	// +listMapKey=name
	Entries []T `json:"entries,omitempty"`
}

type private struct {
	Value string `json:"value,omitempty"`
}

// +kubebuilder:ac:generate=true
type Settings struct {
	Retries int32 `json:"retries,omitempty"`
}

type Outer struct {
	Inner `json:",inline"`
}

type Inner struct {
	Depth int32 `json:"depth,omitempty"`
}

type Defined Inner

type Derived struct {
	Defined `json:",inline"`
	Extra   string `json:"extra,omitempty"`
}
