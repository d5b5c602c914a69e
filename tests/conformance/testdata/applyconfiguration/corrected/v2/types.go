package v2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Package has a name that is a keyword in lowercase.
// +kubebuilder:resource:scope=Cluster
type Package struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

func (p *Package) DeepCopyObject() runtime.Object { panic("not called") }

// Client is no root of controller-gen's schema, which then lacks it.
// +genclient
// +genclient:method=ApplyLimit,verb=apply,subresource=rate-limit
type Client struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

func (c *Client) DeepCopyObject() runtime.Object { panic("not called") }
