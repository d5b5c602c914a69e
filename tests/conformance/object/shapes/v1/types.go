// Package v1 has each shape of type that controller-gen copies.
// +kubebuilder:object:generate=true
package v1

import (
	"encoding/json"
	"time"

	vendorlib "crdsmith.example/conformance/object/3rd-party"
	storagev1 "crdsmith.example/conformance/object/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	. "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// +kubebuilder:object:root=true
type Widget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	*Nested

	Scalars     Scalars
	Collections Collections
	Imported    Imported
	Aliases     Aliases
	Manual      Manual
}

type Name string

type Flat struct {
	Name  Name
	Ratio float64
}

type Nested struct {
	Next     *Nested
	Children []Nested
}

type Defined Nested

type Empty struct{}

type Über struct{ Value *int }

type unexported struct{ Count int }

type Scalars struct {
	Bool            bool
	Complex         complex128
	First, second   *int32
	Byte            *byte
	Rune            *rune
	PointerChain    ***string
	Flat            Flat
	FlatPointer     *Flat
	Empty           Empty
	AnonymousFlat   struct{ A, B int }
	Unexported      unexported
	Defined         Defined
	NamedPointer    StringPointer
	PointerToMap    *map[string]Nested
	PointerToSlice  *[]string
	PointerToLabels *Labels
}

type (
	StringPointer *string
	Labels        map[string]string
	Set           map[Name]struct{}
	List          []Nested
	Matrix        [][]*int
	LabelsByName  map[string]Labels
)

type Collections struct {
	Bytes          []byte
	Names          []Name
	Flats          []Flat
	NestedPointers []*Nested
	Labels         Labels
	LabelsList     []Labels
	Set            Set
	List           List
	Matrix         Matrix
	LabelsByName   LabelsByName
	FlatByFlat     map[Flat]Flat
	NestedByName   map[Name]Nested
	PointerByName  map[string]*Nested
	ListByName     map[string]List
	MapOfMaps      map[int]map[string][]string
	NamedPointers  map[string]StringPointer
}

type Imported struct {
	Volume        storagev1.Volume
	Volumes       []storagev1.Volume
	Size          *storagev1.Size
	Modes         map[storagev1.Mode]bool
	Routes        map[string]storagev1.Routes
	Level         *vendorlib.Level
	Timeout       *time.Duration
	Raw           json.RawMessage
	Time          metav1.Time
	TimePointer   *metav1.Time
	Conditions    []metav1.Condition
	Selector      *metav1.LabelSelector
	Quantity      resource.Quantity
	Limit         *resource.Quantity
	Quantities    map[string]resource.Quantity
	Port          *intstr.IntOrString
	Extension     runtime.RawExtension
	DotImported   []UID
	ImportedAlias []VolumeAlias
}

type (
	StringAlias  = string
	FlatAlias    = Flat
	VolumeAlias  = storagev1.Volume
	MapAlias     = map[string]int
	PointerAlias = *Nested
)

// An alias field keeps controller-gen from assigning a struct as a whole.
type FlatWithAlias struct{ Value StringAlias }

type Aliases struct {
	String        StringAlias
	StringPointer *StringAlias
	Strings       []StringAlias
	Flat          FlatAlias
	FlatPointer   *FlatAlias
	Flats         []FlatAlias
	FlatByName    map[string]FlatAlias
	Map           MapAlias
	MapPointer    *MapAlias
	Pointer       PointerAlias
	WithAlias     FlatWithAlias
	WithAliasList []FlatWithAlias
	WithAliasPtr  *FlatWithAlias
}
