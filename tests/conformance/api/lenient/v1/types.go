package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +groupName=lenient.example.com
// +kubebuilder:validation:Optional

// Proxy has its package's markers just above its doc.
type Proxy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Host string `json:"host"`
	// +required
	Port  int `json:"port"`
	cache map[string]string
}
