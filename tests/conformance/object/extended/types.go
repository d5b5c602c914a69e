// Package extended has types for which controller-gen fails, or writes code that does not compile.
// +kubebuilder:object:generate=true
package extended

import (
	"net/netip"
	"slices"
	"time"

	shapesv1 "crdsmith.example/conformance/object/shapes/v1"
	storagev1 "crdsmith.example/conformance/object/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

type All struct {
	Generics   Generics
	Arrays     Arrays
	Interfaces Interfaces
	Structs    Structs
	Methods    Methods
}

type Box[T any] struct {
	Value   T
	Pointer *T
	Items   []T
	ByName  map[string]T
	Next    *Box[T]
}

type Pair[K comparable, V any] struct {
	Key     K
	Entries map[K][]V
}

type List[T any] []T

type Tagged[_, _ any] []int

type Range[T ~int | ~string] struct{ Min, Max T }

type BoxAlias[T any] = Box[[]T]

type IntBox Box[*int]

type Generics struct {
	Strings    Box[string]
	Pointers   *Box[*int]
	Slices     Box[[]byte]
	Times      Box[metav1.Time]
	Quantities Box[resource.Quantity]
	Addresses  Box[netip.Addr]
	Hidden     Box[node]
	Arrays     Box[[2]map[string]time.Time]
	Pairs      []Pair[string, *shapesv1.Nested]
	Lists      List[List[*int]]
	Tagged     Tagged[int, string]
	Ranges     []Range[int]
	Set        sets.Set[string]
	Alias      *BoxAlias[int]
	Defined    IntBox
}

const width = 1 << 1

type Digest [16]byte

type Row [width]*int

type Arrays struct {
	Digest   Digest
	Digests  []Digest
	Row      Row
	Rows     map[string]Row
	Grid     [2][width + 1][]string
	Pointer  *[width]shapesv1.Nested
	Slices   [][2]*int
	ByName   map[string][2]*int
	ByDigest map[Digest]int
}

type Shape interface {
	DeepCopyShape() Shape
}

type Solid interface {
	Shape
	GetVolume() int
}

type Cube struct{ Edges []int }

func (c *Cube) DeepCopyShape() Shape { return &Cube{slices.Clone(c.Edges)} }

func (c *Cube) GetVolume() int { return len(c.Edges) }

type Callback func()

type Interfaces struct {
	Any     any
	Values  map[string]interface{}
	List    []any
	Shape   Shape
	Shapes  []Shape
	ByName  map[string]Shape
	Pointer *Shape
	Solid   Solid
	Object  runtime.Object
	Cloners []shapesv1.Cloner
}

type node struct {
	children []node
	label    *string
}

type Tree map[string]Tree

type Timestamp time.Time

type Size resource.Quantity

type NestedPointer *shapesv1.Nested

type StringAlias = string

type Structs struct {
	_         struct{}
	Anonymous struct {
		A, B *int
	}
	AnonymousList []struct{ Tags []string }
	AnonymousMap  map[string]*struct{ Tags []string }
	Set           map[string]struct{}
	Node          node
	NodePointer   *node
	NodeByName    map[string]node
	Tree          Tree
	Time          time.Time
	TimePointer   *time.Time
	Times         []time.Time
	Timestamp     Timestamp
	Address       netip.Addr
	Size          Size
	NamedPointer  NestedPointer
	NamedPointers map[string]NestedPointer
	AliasMap      map[StringAlias]StringAlias
	Options       storagev1.Options
	Secrets       storagev1.Secrets
}

type onlyCopy struct{ Items []int }

func (in *onlyCopy) DeepCopy() *onlyCopy {
	if in == nil {
		return nil
	}
	return &onlyCopy{slices.Clone(in.Items)}
}

type onlyCopyInto struct{ Items []int }

func (in *onlyCopyInto) DeepCopyInto(out *onlyCopyInto) { out.Items = slices.Clone(in.Items) }

type TimePointer = *metav1.Time

type Methods struct {
	Copy            onlyCopy
	CopyList        []onlyCopy
	CopyIntoPointer *onlyCopyInto
	CopyIntoByName  map[string]onlyCopyInto
	CopyIntoPtrs    map[string]*onlyCopyInto
	Times           []*metav1.Time
	Quantities      []*resource.Quantity
	TimeChain       **metav1.Time
	TimeAlias       TimePointer
}

// +kubebuilder:object:root=true
type Kind[T any] struct {
	metav1.TypeMeta
	Spec T
}
