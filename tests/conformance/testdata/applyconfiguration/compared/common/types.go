// Package common has types without apply configurations.
package common

// Endpoint is referred to, and another package defines a type by it.
type Endpoint struct {
	// Host keeps this comment in a type that is defined by Endpoint.
	Host string `json:"host"`
	// +kubebuilder:default=443
	Port *int32 `json:"port,omitempty"`
}

// Toggles can be embedded, because all its fields are nillable.
// +structType=atomic
type Toggles struct {
	Enabled *bool             `json:"enabled,omitempty"`
	Flags   []string          `json:"flags,omitempty"`
	Values  map[string]string `json:"values,omitempty"`
}

type Level string

type Levels []Level

type Address = Endpoint
