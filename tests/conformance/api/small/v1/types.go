// Package v1 is an API of the size that kubebuilder scaffolds.
// +groupName=small.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CacheSpec is the desired state of a Cache.
type CacheSpec struct {
	// Size is the number of replicas.
	// +kubebuilder:validation:Minimum=1
	Size int32 `json:"size"`
	// Selector chooses the pods that may connect.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// CacheStatus is the observed state of a Cache.
type CacheStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Cache is an in-memory store.
type Cache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   CacheSpec   `json:"spec"`
	Status CacheStatus `json:"status,omitzero"`
}
