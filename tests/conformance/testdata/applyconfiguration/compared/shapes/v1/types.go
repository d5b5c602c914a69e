package v1

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"crdsmith.example/conformance/compared/common"
)

// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=wd
// +kubebuilder:subresource:status

// Widget is a namespaced kind.
type Widget struct {
	metav1.TypeMeta `json:",inline"`
	// The standard metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WidgetSpec    `json:"spec,omitzero"`
	Status *WidgetStatus `json:"status,omitempty"`
}

// WidgetList is not reachable from a kind.
// +kubebuilder:object:root=true
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Widget `json:"items"`
}

// +kubebuilder:resource:scope=Cluster
type WidgetClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Template          *Widget `json:"template,omitempty"`
}

type WidgetStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

type WidgetSpec struct {
	Scalars   Scalars   `json:"scalars"`
	Lists     Lists     `json:"lists"`
	Maps      Maps      `json:"maps"`
	Embedding Embedding `json:"embedding"`
	External  External  `json:"external"`
	Named     Named     `json:"named"`
	Defaults  Defaults  `json:"defaults"`
	Comments  Comments  `json:"comments"`
	Tree      Tree      `json:"tree"`
}

type Scalars struct {
	Text     string  `json:"text"`
	Pointer  *string `json:"pointer,omitempty"`
	Double   **bool  `json:"double,omitempty"`
	Unsigned uint8   `json:"unsigned"`
	Ratio    float64 `json:"ratio,string"`
	Größe    int     `json:"size"`
	Dash     string  `json:"-,"`
	Skipped  Hidden  `json:"-"`
	ZZZ_Old  string  `json:"old,omitempty"`
	A, B     int64   `json:"pair"`
	internal string
	// +kubebuilder:validation:Format=uri
	Address string `json:"address" protobuf:"bytes,1,opt,name=address"`
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Type=""
	Either string `json:"either"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Anything any `json:"anything"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	Interfaces map[string]interface{} `json:"interfaces"`
	// +kubebuilder:validation:Schemaless
	Message json.RawMessage `json:"message"`
	// +nullable
	On *bool `json:"on"`
}

// Hidden is generated, although no generated field has its type.
type Hidden struct {
	Value string `json:"value"`
}

type Item struct {
	Name string `json:"name"`
	// +default="TCP"
	Protocol string `json:"protocol,omitempty"`
}

const digestLength = 2 * 4

type Lists struct {
	// +listType=set
	Texts []string `json:"texts"`
	Bytes []byte   `json:"bytes"`
	// +listType=map
	// +listMapKey=name
	// +listMapKey=protocol
	Items         []Item             `json:"items"`
	Pointers      []*Item            `json:"pointers"`
	Optional      *[]Item            `json:"optional"`
	OptionalItems *[]*Item           `json:"optionalItems"`
	OptionalTexts *[]string          `json:"optionalTexts"`
	Nested        [][]Item           `json:"nested"`
	Pair          [2]Item            `json:"pair"`
	Digest        [digestLength]int  `json:"digest"`
	ListsOfMaps   []map[string]int32 `json:"listsOfMaps"`
}

type Maps struct {
	// +mapType=atomic
	Texts map[string]string `json:"texts"`
	// +mapType=granular
	Items    map[Color]Item             `json:"items"`
	Pointers map[string]*Item           `json:"pointers"`
	Lists    map[string][]Item          `json:"lists"`
	Nested   map[string]map[string]Item `json:"nested"`
	Optional *map[string]Item           `json:"optional"`
}

type Base struct {
	Name  string `json:"name"`
	Color Color  `json:"color"`
	Core  `json:",inline"`
}

type Core struct {
	Items  []Item            `json:"items"`
	Labels map[string]string `json:"labels"`
}

type Section struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

type Optional struct {
	Hint string `json:"hint"`
}

type Footer struct {
	Text string `json:"text"`
}

type Embedding struct {
	Name           string `json:"name"`
	Base           `json:",inline"`
	LongFieldName  int32 `json:"longFieldName"`
	Color          Color `json:"color"`
	Section        `json:"section"`
	*Optional      `json:",inline,omitempty"`
	*Footer        `json:"footer,omitempty"`
	common.Toggles `json:",inline"`
	Template       Template `json:"template"`
	Resource       Resource `json:"resource"`
}

type Template struct {
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Metadata          *metav1.ObjectMeta `json:"otherMetadata,omitempty"`
}

// +kubebuilder:pruning:PreserveUnknownFields
type Resource struct {
	metav1.TypeMeta `json:",inline"`
	Namespace       string `json:"namespace"`
}

type External struct {
	Strategy appsv1.DeploymentStrategy `json:"strategy"`
	// +structType=granular
	Secret       corev1.LocalObjectReference   `json:"secret"`
	Secrets      []corev1.LocalObjectReference `json:"secrets"`
	Tolerations  []corev1.Toleration           `json:"tolerations"`
	Resources    corev1.ResourceList           `json:"resources"`
	Selector     *metav1.LabelSelector         `json:"selector"`
	Time         metav1.Time                   `json:"time"`
	Timeout      *metav1.Duration              `json:"timeout"`
	Quantity     resource.Quantity             `json:"quantity"`
	Port         intstr.IntOrString            `json:"port"`
	Extension    runtime.RawExtension          `json:"extension"`
	JSON         apiextensionsv1.JSON          `json:"json"`
	Unstructured unstructured.Unstructured     `json:"unstructured"`
	UID          types.UID                     `json:"uid"`
	Endpoint     common.Endpoint               `json:"endpoint"`
	Address      common.Address                `json:"address"`
	Levels       common.Levels                 `json:"levels"`
}

// +kubebuilder:validation:Enum=red;green
type Color string

// +listType=map
// +listMapKey=name
type Parts []Part

type Part struct {
	Name string `json:"name"`
}

type Weights map[string]int32

// +structType=atomic
type AtomicItem Item

// Derived reaches Detail, but not Original.
type Derived Original

type Original struct {
	Detail Detail `json:"detail"`
}

type Detail struct {
	Value string `json:"value"`
}

type Remote common.Endpoint

type Extension runtime.RawExtension

// ItemAlias gives its comment to Item, which has none.
type ItemAlias = Item

type Text = string

type Empty struct{}

// +kubebuilder:validation:Type=string
type Version struct {
	Major int32 `json:"major"`
}

func (Version) MarshalJSON() ([]byte, error) { return []byte(`"1"`), nil }

type Named struct {
	Color  Color   `json:"color"`
	Colors []Color `json:"colors"`
	// +listType=atomic
	Parts     Parts      `json:"parts"`
	Weights   Weights    `json:"weights"`
	Atomic    AtomicItem `json:"atomic"`
	Remote    Remote     `json:"remote"`
	Derived   Derived    `json:"derived"`
	Extension Extension  `json:"extension"`
	Alias     ItemAlias  `json:"alias"`
	Text      Text       `json:"text"`
	Empty     Empty      `json:"empty"`
	Version   Version    `json:"version"`
}

type Defaults struct {
	// +kubebuilder:default=""
	Empty string `json:"empty"`
	// +kubebuilder:default=false
	Disabled bool `json:"disabled"`
	// +kubebuilder:default=0
	Zero int32 `json:"zero"`
	// +kubebuilder:default=12345678901
	Large int64 `json:"large"`
	// +kubebuilder:default=0.5
	Ratio float64 `json:"ratio"`
	// +kubebuilder:default="10"
	Digits string `json:"digits"`
	// +kubebuilder:default=red
	Color Color `json:"color"`
	// +kubebuilder:default={}
	Item Item `json:"item"`
	// +kubebuilder:default={}
	None []string `json:"none"`
	// +kubebuilder:default={{name: "a", protocol: "UDP"}, {name: "b: c"}}
	Items []Item `json:"items"`
	// +kubebuilder:default="a long default, which has so many words that the YAML encoder folds it onto a second line"
	Long string `json:"long"`
	// +default="first\nsecond <line>"
	Lines string `json:"lines"`
}

type Tree struct {
	Parent   *Tree           `json:"parent,omitempty"`
	Children []Tree          `json:"children,omitempty"`
	Index    map[string]Tree `json:"index,omitempty"`
	Branches Branches        `json:"branches,omitempty"`
}

// +listType=atomic
type Branches []Branch

type Branch struct {
	// +kubebuilder:validation:MaxItems=2
	// +listType=atomic
	Branches Branches `json:"branches,omitempty"`
	// +structType=atomic
	// +kubebuilder:default={}
	Next *Branch `json:"next,omitempty"`
}
