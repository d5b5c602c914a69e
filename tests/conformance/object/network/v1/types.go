// +kubebuilder:object:generate=true

package v1

type Route struct {
	Hops []string
}
