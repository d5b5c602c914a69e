// Package v1 has the same name as the package that imports it.
// +kubebuilder:object:generate=true
package v1

import networkv1 "crdsmith.example/conformance/object/network/v1"

type Volume struct {
	Paths []string
}

type Size struct {
	Bytes int64
}

type Mode string

// Routes makes an importer name a package that it does not import.
type Routes map[string][]networkv1.Route

// Options is not generated, but has only exported fields.
// +kubebuilder:object:generate=false
type Options struct {
	Flags []string
	limit int
}

type secret struct {
	Value *string
}

// +kubebuilder:object:generate=false
type Secrets struct {
	Items []secret
}
