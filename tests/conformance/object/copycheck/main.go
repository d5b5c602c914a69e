// Command copycheck fills values at random, and checks that the result of DeepCopy is equal to
// each value and shares no memory with it. It prints the number of references that it compared.
package main

import (
	"fmt"
	"log"
	"math/rand"
	"net/netip"
	"reflect"
	"time"

	"crdsmith.example/conformance/object/extended"
	"crdsmith.example/conformance/object/legacy"
	"crdsmith.example/conformance/object/selective"
	shapesv1 "crdsmith.example/conformance/object/shapes/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	roundCount = 200
	maxDepth   = 9
)

type cloner struct{ value *int }

func (c cloner) DeepCopy() shapesv1.Cloner {
	if c.value == nil {
		return c
	}
	return cloner{new(*c.value)}
}

// An interface gets a value of one of these types.
var dynamicTypes = []reflect.Type{
	reflect.TypeFor[string](),
	reflect.TypeFor[[]any](),
	reflect.TypeFor[map[string]any](),
	reflect.TypeFor[cloner](),
	reflect.TypeFor[*extended.Cube](),
	reflect.TypeFor[*metav1.Status](),
}

var random = rand.New(rand.NewSource(1))

// getField returns a settable field, even if it is unexported.
func getField(value reflect.Value, index int) reflect.Value {
	field := value.Field(index)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

func makeValue(valueType reflect.Type, depth int, allowsNil bool) reflect.Value {
	value := reflect.New(valueType).Elem()
	for _, known := range []any{time.Unix(random.Int63n(1e9), 0), resource.MustParse("1e40"), netip.IPv6Loopback()} {
		if valueType.Kind() == reflect.Struct && reflect.TypeOf(known).ConvertibleTo(valueType) {
			value.Set(reflect.ValueOf(known).Convert(valueType))
			return value
		}
	}
	// controller-gen's statements call a value receiver's DeepCopy without a nil check.
	allowsNil = allowsNil && valueType != reflect.TypeFor[shapesv1.Cloner]()
	isNil := allowsNil && (depth >= maxDepth || random.Intn(5) == 0)
	switch kind := valueType.Kind(); {
	case kind == reflect.Struct:
		for index := range value.NumField() {
			getField(value, index).Set(makeValue(valueType.Field(index).Type, depth+1, true))
		}
	case kind == reflect.Array || kind == reflect.Slice && !isNil:
		if kind == reflect.Slice {
			value.Set(reflect.MakeSlice(valueType, random.Intn(3), 3))
		}
		for index := range value.Len() {
			value.Index(index).Set(makeValue(valueType.Elem(), depth+1, true))
		}
	case kind == reflect.Map && !isNil:
		value.Set(reflect.MakeMap(valueType))
		for range random.Intn(3) {
			allowsNil := valueType.Elem() != reflect.TypeFor[*shapesv1.ValueCopy]()
			value.SetMapIndex(makeValue(valueType.Key(), 0, true), makeValue(valueType.Elem(), depth+1, allowsNil))
		}
	case kind == reflect.Pointer && !isNil:
		value.Set(makeValue(valueType.Elem(), depth+1, true).Addr())
	case kind == reflect.Interface && !isNil:
		for _, index := range random.Perm(len(dynamicTypes)) {
			if dynamicTypes[index].Implements(valueType) {
				value.Set(makeValue(dynamicTypes[index], depth+1, false))
				break
			}
		}
	case kind == reflect.String:
		value.SetString(fmt.Sprint(random.Int()))
	case kind == reflect.Bool:
		value.SetBool(random.Intn(2) == 0)
	case value.CanInt() || value.CanUint() || value.CanFloat():
		value.Set(reflect.ValueOf(random.Intn(100)).Convert(valueType))
	}
	return value
}

// countDistinctReferences walks two equal values, and exits if they have a reference in common.
func countDistinctReferences(original, clone reflect.Value, path string) (count int) {
	kind := original.Kind()
	if original.Type() == reflect.TypeFor[*time.Location]() || original.IsZero() {
		return 0
	}
	if original.Type().PkgPath() == "unique" {
		if !original.Equal(clone) {
			log.Fatalf("%s is another handle", path)
		}
		return 0
	}
	hasMemory := kind == reflect.Map || kind == reflect.Slice && original.Len() > 0 ||
		kind == reflect.Pointer && original.Type().Elem().Size() > 0
	if hasMemory {
		if original.Pointer() == clone.Pointer() {
			log.Fatalf("%s is shared", path)
		}
		count++
	}
	switch kind {
	case reflect.Pointer, reflect.Interface:
		count += countDistinctReferences(original.Elem(), clone.Elem(), path)
	case reflect.Struct:
		for index := range original.NumField() {
			count += countDistinctReferences(original.Field(index), clone.Field(index), path+"."+original.Type().Field(index).Name)
		}
	case reflect.Slice, reflect.Array:
		for index := range original.Len() {
			count += countDistinctReferences(original.Index(index), clone.Index(index), path+"[]")
		}
	case reflect.Map:
		for _, key := range original.MapKeys() {
			count += countDistinctReferences(original.MapIndex(key), clone.MapIndex(key), path+"[]")
		}
	}
	return count
}

func main() {
	referenceCount := 0
	for _, root := range []struct {
		valueType reflect.Type
		method    string
	}{
		{reflect.TypeFor[*shapesv1.Widget](), "DeepCopyObject"},
		{reflect.TypeFor[*legacy.Widget](), "DeepCopyObject"},
		{reflect.TypeFor[selective.RootMap](), "DeepCopyObject"},
		{reflect.TypeFor[*extended.Kind[[]*int]](), "DeepCopyObject"},
		{reflect.TypeFor[*extended.All](), "DeepCopy"},
	} {
		for range roundCount {
			original := makeValue(root.valueType, 0, false)
			clone := original.MethodByName(root.method).Call(nil)[0].Interface()
			if !reflect.DeepEqual(original.Interface(), clone) {
				log.Fatalf("the copy differs:\n%#v\n%#v", original, clone)
			}
			referenceCount += countDistinctReferences(original, reflect.ValueOf(clone), root.valueType.String())
		}
	}
	fmt.Print(referenceCount)
}
