// Package v1 has the Go constructs and comments that an API may use.
// +groupName=shapes.example.com
package v1

import (
	"encoding"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"crdsmith.example/conformance/api/shared"
	. "crdsmith.example/conformance/api/shared"
)

type Shape struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Known    Known    `json:"known"`
	Plain    Plain    `json:"plain"`
	Embedder Embedder `json:"embedder"`
	Custom   Custom   `json:"custom"`
	Prose    Prose    `json:"prose"`
}

type Known struct {
	Time     metav1.Time               `json:"time"`
	Micro    *metav1.MicroTime         `json:"micro"`
	Duration metav1.Duration           `json:"duration"`
	Quantity resource.Quantity         `json:"quantity"`
	Port     intstr.IntOrString        `json:"port"`
	JSON     apiextensionsv1.JSON      `json:"json"`
	Object   unstructured.Unstructured `json:"object"`
	Pod      corev1.PodTemplateSpec    `json:"pod"`
	Limits   corev1.ResourceList       `json:"limits"`
	Nanos    time.Duration             `json:"nanos"`
	Dotted   Base                      `json:"dotted"`
}

type (
	// Count is an alias of a basic type.
	// +kubebuilder:validation:Minimum=1
	Count = int32

	// Label is an alias whose comment is not used.
	Label = Word

	// Word is a named string.
	Word string

	Chain Link // Link's description is used.

	// Link is a struct.
	Link struct{}
)

type Plain struct {
	Bytes   []byte                    `json:"bytes"`
	Octets  []uint8                   `json:"octets"`
	Array   [2]uint8                  `json:"array"`
	Rune    rune                      `json:"rune"`
	Deep    map[Word][]*[]uint64      `json:"deep"`
	ByLevel map[common.Level]Link     `json:"byLevel"`
	Count   Count                     `json:"count"`
	Name    common.Name               `json:"name"`
	Label   Label                     `json:"label"`
	Chain   **Chain                   `yaml:"other" json:"chain,omitempty"`
	Tagged  Tagged                    "json:\"tagged\""
	Skipped func(chan<- int) struct{} `json:"-"`
	Dash    bool                      `json:"-,"`
	X10     bool                      `json:"x10"`
	X2      bool                      `json:"x2"`
	Upper   bool                      `json:"X"`
	Under   bool                      `json:"_x"`
	On      bool                      `json:"on"`
	Number  bool                      `json:"404"`
}

// +kubebuilder:validation:XValidation:rule="self.own != 0"
type Embedder struct {
	common.Base `json:",inline"`
	*Link       `json:""`
	Own         int `json:"own"`
}

// Stamp marshals itself, and says to what.
// +kubebuilder:validation:Type=string
// +kubebuilder:validation:Format=date
type Stamp struct{ Day int }

func (Stamp) MarshalJSON() (data []byte, err error) {
	braces := "}}" + `{` + string('}') // }
	return []byte(braces), nil
}

// Promoted gets MarshalText from what it embeds.
type Promoted struct{ *common.Level }

// Defined does not get the methods of Level.
type Defined common.Level

// Lookalike has a method of another signature.
type Lookalike int

func (Lookalike) MarshalText() string { return "" }

// Wrapped gets MarshalText from an interface.
type Wrapped struct {
	encoding.TextMarshaler `json:"-"`
}

// Opaque is an interface that says what it marshals to.
// +kubebuilder:validation:Type=object
type Opaque interface {
	MarshalJSON() ([]byte, error)
}

type Custom struct {
	Wrapped   Wrapped      `json:"wrapped"`
	Opaque    Opaque       `json:"opaque"`
	Stamp     Stamp        `json:"stamp"`
	Level     common.Level `json:"level"`
	Promoted  Promoted     `json:"promoted"`
	Defined   Defined      `json:"defined"`
	Lookalike Lookalike    `json:"lookalike"`
}

type Prose struct {
	// This line is long enough to be folded, which happens at the first space that is past column eighty, but not at  two spaces.
	Folded string `json:"folded"`
	// Key: value, which needs quotes, and it's long enough to be folded inside of those single quotes.
	Quoted string `json:"quoted"`
	// An emoji 🎉 takes double quotes, "escapes" and a fold,   even where several spaces stand together, like   here.
	Emoji string `json:"emoji"`
	// Größe und Maß zählen als Zeichen, nicht als Bytes, wenn die Zeile umgebrochen wird. Ça va? 大きさ。終わり
	Accents string `json:"accents"`
	// First.
	//
	//
	//	indented with a tab
	//
	// TODO: left out
	// +optional
	//
	//nolint:lll
	Tabbed string `json:"tabbed"`
	//   Starts with spaces.
	// ```
	// ---
	// TODO stays in code
	// ```
	//
	// ---
	// Left out.
	Fenced string `json:"fenced"`
	/*
		A block comment,
		  trimmed line by line.
	*/
	Block string `json:"block"` // A trailing comment is no description.

	// +kubebuilder:validation:MaxLength=3

	// 2024-01-31
	Date string `json:"date"`
	// +kubebuilder:validation:Enum="1:30";"0x1F";"~";"- a";"a #b";"2024-01-31T10:00:00Z";"1e3";"<<";"=";" a";"a\nb\n"
	Tricky string `json:"tricky"`
}
