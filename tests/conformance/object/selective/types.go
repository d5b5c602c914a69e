// Package selective enables single types.
package selective

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:generate=true

// Enabled takes the marker above, which therefore does not apply to the package.
type Enabled struct {
	Values []int
}

type Unmarked struct{}

// +k8s:deepcopy-gen=true
type LegacyEnabled struct{}

// +kubebuilder:object:root=true
type Root struct {
	Raw runtime.RawExtension
}

func (*Root) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// +kubebuilder:object:root=true
type RootMap map[string]string

func (RootMap) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// +kubebuilder:object:root=true
// +kubebuilder:object:generate=false
type DisabledRoot struct{}

// +kubebuilder:object:root=true
type unexportedRoot struct{}

type (
	// +kubebuilder:object:generate=true
	Grouped struct{ Value *int }

	Ungrouped struct{}
)
