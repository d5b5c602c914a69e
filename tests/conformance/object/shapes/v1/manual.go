package v1

import (
	"maps"
	"slices"

	networkv1 "crdsmith.example/conformance/object/network/v1"
)

// This file sorts first, so its import gets the shorter alias.
type ZRoutes []networkv1.Route

type PointerCopy struct{ Items []int }

func (in *PointerCopy) DeepCopy() *PointerCopy {
	if in == nil {
		return nil
	}
	return &PointerCopy{slices.Clone(in.Items)}
}

type ValueCopy struct{ Items []int }

func (in ValueCopy) DeepCopy() (out ValueCopy) { return ValueCopy{slices.Clone(in.Items)} }

type CopyInto struct{ Items []int }

func (in *CopyInto) DeepCopyInto(out *CopyInto) { out.Items = slices.Clone(in.Items) }

type MapCopyInto map[string]int

func (in MapCopyInto) DeepCopyInto(out *MapCopyInto) { *out = maps.Clone(in) }

type MapCopyIntoAlias = MapCopyInto

type SliceCopy []int

func (in SliceCopy) DeepCopy() SliceCopy { return slices.Clone(in) }

type StringCopy string

func (in StringCopy) DeepCopy() StringCopy { return in }

// +kubebuilder:object:root=true
type BothMethods struct{ Items []int }

func (in *BothMethods) DeepCopyInto(out *BothMethods) { out.Items = slices.Clone(in.Items) }

func (in *BothMethods) DeepCopy() *BothMethods { return &BothMethods{slices.Clone(in.Items)} }

// A promoted method is not a method of Embedding.
type Embedding struct {
	CopyInto
	Extra *int
}

// +kubebuilder:object:generate=false
type Cloner interface {
	DeepCopy() Cloner
}

type Manual struct {
	PointerCopy         PointerCopy
	PointerCopyPointer  *PointerCopy
	PointerCopySlice    []PointerCopy
	PointerCopyMap      map[string]PointerCopy
	PointerCopyPointers map[string]*PointerCopy

	ValueCopy         ValueCopy
	ValueCopyPointer  *ValueCopy
	ValueCopySlice    []ValueCopy
	ValueCopyMap      map[string]ValueCopy
	ValueCopyPointers map[string]*ValueCopy

	CopyInto         CopyInto
	CopyIntoPointer  *CopyInto
	CopyIntoSlice    []CopyInto
	CopyIntoMap      map[string]CopyInto
	CopyIntoPointers map[string]*CopyInto

	MapCopyInto        MapCopyInto
	MapCopyIntoAlias   MapCopyIntoAlias
	MapCopyIntoPointer *MapCopyInto
	MapCopyIntoSlice   []MapCopyInto
	MapCopyIntoMap     map[string]MapCopyInto

	SliceCopy        SliceCopy
	SliceCopyPointer *SliceCopy
	SliceCopySlice   []SliceCopy

	StringCopy        StringCopy
	StringCopyPointer *StringCopy
	StringCopySlice   []StringCopy
	StringCopyMap     map[string]StringCopy

	BothMethods BothMethods
	Embedding   Embedding
	Cloner      Cloner
}
