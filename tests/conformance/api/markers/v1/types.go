// Package v1 uses every marker that shapes a schema.
// +groupName=markers.example.com
// +kubebuilder:validation:Required
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// +kubebuilder:resource:path=gizmos,singular=gizmo,shortName=gz;giz,categories={all,toys},scope=Cluster
// +kubebuilder:metadata:annotations="note=a=b",labels={"tier=core","on=yes"}
// +kubebuilder:storageversion

// Sampler has one of everything.
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.numbers.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`,description="Ready, or not"
// +kubebuilder:printcolumn:name=Replicas wanted,type=integer,JSONPath=.spec.numbers.replicas,format=int32,priority=1
// +kubebuilder:selectablefield:JSONPath=".spec.texts.color"
// +kubebuilder:externalDocs:url="https://example.com/sampler",description="The manual"
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'reserved'"
type Sampler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

type Status struct {
	Replicas int32  `json:"replicas,omitempty"`
	Selector string `json:"selector,omitempty"`
}

// +kubebuilder:title="What is wanted"
type Spec struct {
	Numbers  Numbers  `json:"numbers"`
	Texts    Texts    `json:"texts"`
	Lists    Lists    `json:"lists"`
	Objects  Objects  `json:"objects"`
	Defaults Defaults `json:"defaults"`
	Presence Presence `json:"presence"`
	Choice   Choice   `json:"choice"`
}

type Numbers struct {
	// +kubebuilder:validation:Minimum=-5
	// +kubebuilder:validation:Maximum=1_000
	// +kubebuilder:validation:ExclusiveMinimum=true
	// +kubebuilder:validation:ExclusiveMaximum=false
	// +kubebuilder:validation:MultipleOf=5
	Replicas int32 `json:"replicas"`
	// +k8s:minimum=1 # at least one
	// +k8s:maximum=9223372036854775807
	Large int64 `json:"large"`
	// +kubebuilder:validation:Minimum:=0.00001
	// +kubebuilder:validation:Maximum=1234567.5
	// +kubebuilder:validation:Enum=0.5;1.0;2
	Ratio float64 `json:"ratio"`
}

// Color is a named string.
// +kubebuilder:validation:Enum=red;"dark blue";on;"1";1.2.3;""
// +kubebuilder:validation:MaxLength=20
type Color string

// Phase takes its values from constants.
// +k8s:enum
type Phase string

const (
	PhaseRunning Phase = "Running"
	PhaseDone    Phase = `Done`
	unrelated          = "Unrelated"
)

type Texts struct {
	Color Color `json:"color"`
	// A bound on both the field and its type becomes allOf.
	// +kubebuilder:validation:MaxLength=10
	ShortColor Color `json:"shortColor"`
	Phase      Phase `json:"phase"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^[a-z]{1,3}(\.[a-z]+)*$`
	// +kubebuilder:example=abc
	// +kubebuilder:title=Host name
	Host string `json:"host"`
	// +kubebuilder:validation:Pattern=^\d+$
	// +kubebuilder:validation:Format=password
	// +kubebuilder:externalDocs:url=https://example.com/pin
	Pin string `json:"pin"`
	// +kubebuilder:validation:Type=""
	// +kubebuilder:validation:XIntOrString
	Port string `json:"port"`
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="It is \"fixed\"",reason=FieldValueForbidden
	// +kubebuilder:validation:XValidation:rule=`!oldSelf.hasValue() || self != ""`,optionalOldSelf=true,messageExpression="'empty'"
	Fixed string `json:"fixed"`
}

type Port struct {
	Name string `json:"name"`
	// +default="TCP"
	Protocol string `json:"protocol,omitempty"`
}

// +listType=set
// +kubebuilder:validation:MaxItems=4
// +kubebuilder:validation:items:MinLength=2
type Tags []string

type Lists struct {
	// +listMapKey=name
	// +listMapKey=protocol
	// +listType=map
	Ports []Port `json:"ports"`
	// +k8s:listType=map
	// +k8s:listMapKey=name
	// +k8s:maxItems=3
	Named []Port `json:"named"`
	Tags  Tags   `json:"tags"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:UniqueItems=false
	// +kubebuilder:validation:items:MaxLength=9
	// +kubebuilder:validation:items:Pattern="^a"
	// +kubebuilder:validation:items:Format=hostname
	// +kubebuilder:validation:items:Enum={ab,"a,c"}
	// +kubebuilder:validation:items:XValidation:rule="self != 'a'"
	Words []string `json:"words"`
	// +kubebuilder:validation:items:Minimum=0
	// +kubebuilder:validation:items:Maximum=100
	// +kubebuilder:validation:items:ExclusiveMinimum=true
	// +kubebuilder:validation:items:ExclusiveMaximum=true
	// +kubebuilder:validation:items:MultipleOf=10
	Steps []int `json:"steps"`
	// +kubebuilder:validation:items:MinItems=1
	// +kubebuilder:validation:items:MaxItems=2
	// +kubebuilder:validation:items:UniqueItems=false
	Grid [][]int `json:"grid"`
	// +kubebuilder:validation:items:MinProperties=1
	// +kubebuilder:validation:items:MaxProperties=2
	Rows []map[string]string `json:"rows"`
	// +kubebuilder:validation:items:XEmbeddedResource
	// +kubebuilder:validation:items:XPreserveUnknownFields
	Manifests []runtime.RawExtension `json:"manifests"`
	// +kubebuilder:validation:items:Type=""
	// +kubebuilder:validation:items:XIntOrString
	Targets []string `json:"targets"`
}

// +structType=atomic
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="self.low <= self.high",fieldPath=".low"
type Range struct {
	Low  int `json:"low"`
	High int `json:"high"`
}

type Objects struct {
	// +mapType=atomic
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=5
	Labels map[string]string `json:"labels"`
	// +structType=granular
	// +kubebuilder:validation:XValidation:rule="self.low >= 0"
	Range Range `json:"range"`
	// +kubebuilder:validation:EmbeddedResource
	Template runtime.RawExtension `json:"template"`
	// +kubebuilder:validation:XEmbeddedResource
	// +kubebuilder:validation:XPreserveUnknownFields
	Other runtime.RawExtension `json:"other"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Free any `json:"free"`
}

type Defaults struct {
	// +kubebuilder:default=10s
	Timeout string `json:"timeout,omitempty"`
	// +kubebuilder:default:="no"
	Answer string `json:"answer,omitempty"`
	// +kubebuilder:default=-3
	Offset int `json:"offset,omitempty"`
	// +kubebuilder:default=true
	// +default=false
	Enabled bool `json:"enabled,omitempty"`
	// +kubebuilder:default={}
	None []string `json:"none,omitempty"`
	// +kubebuilder:default={a, 1}
	Braced []string `json:"braced,omitempty"`
	// +kubebuilder:default=1;2
	Parted []int `json:"parted,omitempty"`
	// +kubebuilder:default={{name: web, protocol: "UDP"},{name: db}}
	Ports []Port `json:"ports,omitempty"`
	// +kubebuilder:default={"a/b": {x10: 1, x2: 2}, c: {}}
	Nested map[string]map[string]int `json:"nested,omitempty"`
	// +default={"low": 1, "high": 2}
	Range Range `json:"range,omitempty"`
	// +default=ref(PhaseDone)
	Phase Phase `json:"phase,omitempty"`
}

type Presence struct {
	Plain string `json:"plain"`
	Zero  string `json:"zero,omitzero"`
	// +optional
	// +nullable
	Optional *string `json:"optional"`
	// +required
	Required string `json:"required,omitempty"`
	// +kubebuilder:validation:Optional
	// +required
	OptionalWins string `json:"optionalWins"`
	// +kubebuilder:validation:Required
	// +optional
	RequiredWins string `json:"requiredWins,omitempty"`
	// +k8s:optional
	// +k8s:immutable
	Once int `json:"once"`
	// +k8s:required
	Text Color `json:"text,omitempty"`
	// +k8s:required
	List []string `json:"list,omitempty"`
	// +k8s:required
	Port Port `json:"port,omitempty"`
}

// +kubebuilder:validation:AtLeastOneOf=a;c
// +kubebuilder:validation:ExactlyOneOf=a;b
// +kubebuilder:validation:AtMostOneOf=b;c
// +kubebuilder:validation:XValidation:rule="true"
type Choice struct {
	A *string `json:"a,omitempty"`
	B *string `json:"b,omitempty"`
	C *string `json:"c,omitempty"`
}
