package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +kubebuilder:resource:path=regions

// Region is cluster-scoped only for client-gen.
type Region struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            string `json:"status"`
}

// +genclient
// +genclient:method=GetScale,verb=get,subresource=scale,result=k8s.io/api/autoscaling/v1.Scale
// +genclient:method=ApplyLimit,verb=apply,subresource=rateLimit,input=k8s.io/api/autoscaling/v1.Scale
// +genclient:method=ApplyQuota,verb=apply,subresource=quota,input=crdsmith.example/conformance/compared/clients/v1.Quota
// +genclient:method=Restart,verb=create
// +kubebuilder:resource
// +kubebuilder:subresource:status
type Pool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            string `json:"status"`
}

// Quota is reached only as the input of a method.
type Quota struct {
	Limit int64 `json:"limit"`
}

// +genclient:readonly
// +kubebuilder:resource
type Report struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

// +genclient:skipVerbs=apply,applyStatus
// +kubebuilder:resource
type Snapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

// +genclient:onlyVerbs=get,applyStatus
// +kubebuilder:resource
type Probe struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            string `json:"status"`
}

// +genclient:noVerbs
// +kubebuilder:resource
type Token struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

// +kubebuilder:ac:generate=true

// HTTPRoute has no resource marker.
type HTTPRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

// +kubebuilder:resource
// +kubebuilder:ac:generate=false
type Excluded struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Size              int32 `json:"size"`
}

// Settings is no kind, so only the types of its fields are generated.
// +kubebuilder:ac:generate=true
type Settings struct {
	Retry Retry `json:"retry"`
}

type Retry struct {
	Count int32 `json:"count"`
}
