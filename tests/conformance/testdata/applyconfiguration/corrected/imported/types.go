// Package imported has no apply configurations.
package imported

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Protocol string

// Endpoint has a field of a type of its own package, which controller-gen looks up in the package
// that embeds it.
type Endpoint struct {
	Host       string                `json:"host,omitempty"`
	Port       *int32                `json:"port,omitempty"`
	Protocol   Protocol              `json:"protocol,omitempty"`
	Selector   *metav1.LabelSelector `json:"selector,omitempty"`
	Conditions []metav1.Condition    `json:"conditions,omitempty"`
}

type Template struct {
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Image             string `json:"image,omitempty"`
}
