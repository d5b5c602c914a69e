package main

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
)

type OldRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Host     string            `json:"host,omitempty"`
		Port     int32             `json:"port,omitempty"`
		Replicas int32             `json:"replicas,omitempty"`
		Selector map[string]string `json:"selector,omitempty"`
		Backends []OldBackend      `json:"backends,omitempty"`
	} `json:"spec"`
	Status struct {
		Ready      int32              `json:"ready,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

type OldBackend struct {
	Name   string `json:"name"`
	IP     string `json:"ip,omitempty"`
	Weight int32  `json:"weight,omitempty"`
}

type Route struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Endpoint Endpoint          `json:"endpoint,omitzero"`
		Size     int32             `json:"size,omitempty"`
		Selector map[string]string `json:"selector,omitempty"`
		Backends []Backend         `json:"backends,omitempty"`
	} `json:"spec"`
	Status struct {
		Available  int32              `json:"available,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

type Endpoint struct {
	Host string `json:"host,omitempty"`
	Port int32  `json:"port,omitempty"`
}

type Backend struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	Weight  int32  `json:"weight,omitempty"`
}

func (*Route) Hub() {}

func (old *OldRoute) ConvertTo(hub conversion.Hub) error {
	route := hub.(*Route)
	route.ObjectMeta = old.ObjectMeta
	route.Spec.Endpoint = Endpoint{old.Spec.Host, old.Spec.Port}
	route.Spec.Size = old.Spec.Replicas
	route.Spec.Selector = old.Spec.Selector
	route.Spec.Backends = make([]Backend, len(old.Spec.Backends))
	for i, backend := range old.Spec.Backends {
		route.Spec.Backends[i] = Backend{backend.Name, backend.IP, backend.Weight}
	}
	route.Status.Available = old.Status.Ready
	route.Status.Conditions = old.Status.Conditions
	return nil
}

func (old *OldRoute) ConvertFrom(hub conversion.Hub) error {
	route := hub.(*Route)
	old.ObjectMeta = route.ObjectMeta
	old.Spec.Host, old.Spec.Port = route.Spec.Endpoint.Host, route.Spec.Endpoint.Port
	old.Spec.Replicas = route.Spec.Size
	old.Spec.Selector = route.Spec.Selector
	old.Spec.Backends = make([]OldBackend, len(route.Spec.Backends))
	for i, backend := range route.Spec.Backends {
		old.Spec.Backends[i] = OldBackend{backend.Name, backend.Address, backend.Weight}
	}
	old.Status.Ready = route.Status.Available
	old.Status.Conditions = route.Status.Conditions
	return nil
}

func (old *OldRoute) DeepCopyObject() runtime.Object {
	copied := *old
	old.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	copied.Spec.Selector = maps.Clone(old.Spec.Selector)
	copied.Spec.Backends = slices.Clone(old.Spec.Backends)
	copied.Status.Conditions = slices.Clone(old.Status.Conditions)
	return &copied
}

func (route *Route) DeepCopyObject() runtime.Object {
	copied := *route
	route.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	copied.Spec.Selector = maps.Clone(route.Spec.Selector)
	copied.Spec.Backends = slices.Clone(route.Spec.Backends)
	copied.Status.Conditions = slices.Clone(route.Status.Conditions)
	return &copied
}
