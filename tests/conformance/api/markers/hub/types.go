// +groupName=markers.example.com
// +kubebuilder:skip
package hub

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Sampler struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}
