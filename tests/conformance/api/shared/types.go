// Package common is in a directory with another name.
package common

// Level is a number that is written as text.
type Level int

func (l *Level) MarshalText() ([]byte, error) { return nil, nil }

// Name is a string from another package.
// +kubebuilder:validation:MinLength=1
type Name string

// Base is embedded.
// +kubebuilder:validation:XValidation:rule="self.id != 0"
type Base struct {
	// ID is described by the embedded struct.
	ID int `json:"id"`
	// +kubebuilder:default=base
	Note string `json:"note,omitempty"`
}
