// The peer of the normalising benchmark: the Gadget's rules written out with
// the unstructured helpers. It reads JSON objects, prints the seconds that the
// edits alone took, and then the last object.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

type object = map[string]any

func keepValue(value any) any    { return value }
func wrapExternal(value any) any { return object{"external": value} }

func wrapExternalItems(value any) any {
	plain, _ := value.([]any)
	references := make([]any, len(plain))
	for i, item := range plain {
		references[i] = wrapExternal(item)
	}
	return references
}

func moveField(parent object, from, to []string, convert func(any) any) error {
	legacy, found, err := unstructured.NestedFieldNoCopy(parent, from...)
	if err != nil || !found {
		return err
	}
	unstructured.RemoveNestedField(parent, from...)
	converted := convert(legacy)
	successor, found, err := unstructured.NestedFieldNoCopy(parent, to...)
	if err != nil {
		return err
	}
	if found && !reflect.DeepEqual(successor, converted) {
		return fmt.Errorf("%v and %v disagree", from, to)
	}
	return unstructured.SetNestedField(parent, converted, to...)
}

func normalizePorts(gadget object) error {
	ports, found, err := unstructured.NestedSlice(gadget, "spec", "ports")
	if err != nil || !found {
		return err
	}
	for _, item := range ports {
		port, ok := item.(object)
		if !ok {
			return errors.New("a port is no object")
		}
		unstructured.RemoveNestedField(port, "debug")
		if err := moveField(port, []string{"ip"}, []string{"ipRef"}, wrapExternal); err != nil {
			return err
		}
	}
	return unstructured.SetNestedSlice(gadget, ports, "spec", "ports")
}

func normalize(gadget object) error {
	err := errors.Join(
		moveField(gadget, []string{"spec", "count"}, []string{"spec", "size"}, keepValue),
		moveField(gadget, []string{"spec", "quota"}, []string{"spec", "limits"}, keepValue),
		moveField(gadget, []string{"spec", "id"}, []string{"spec", "idRef"}, wrapExternal),
		moveField(gadget, []string{"spec", "hosts"}, []string{"spec", "hostRefs"}, wrapExternalItems),
		normalizePorts(gadget))
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(gadget, "spec", "usage")
	if _, found, _ := unstructured.NestedFieldNoCopy(gadget, "spec", "region"); !found {
		if err := unstructured.SetNestedField(gadget, "north", "spec", "region"); err != nil {
			return err
		}
	}
	project, found, err := unstructured.NestedString(gadget, "spec", "project")
	if err != nil || !found {
		return err
	}
	return unstructured.SetNestedField(gadget, strings.TrimPrefix(project, "projects/"), "spec", "project")
}

func main() {
	var gadgets []object
	if err := json.NewDecoder(os.Stdin).Decode(&gadgets); err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	for _, gadget := range gadgets {
		if err := normalize(gadget); err != nil {
			log.Fatal(err)
		}
	}
	result := object{"seconds": time.Since(start).Seconds(), "last": gadgets[len(gadgets)-1]}
	if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		log.Fatal(err)
	}
}
