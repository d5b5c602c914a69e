// The peer of the resolving benchmark. With structured-merge-diff, it extracts
// the fields that users own and merges them over live state. It reads
// {object, live, rounds}, and prints the seconds taken and the desired spec.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v7/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v7/typed"
)

const schema = `
types:
- name: spec
  map:
    fields:
    - {name: size, type: {scalar: numeric}}
    - name: ports
      type:
        list:
          elementRelationship: associative
          keys: [name]
          elementType: {map: {elementType: {scalar: string}}}
`

type input struct {
	Object struct {
		Metadata metav1.ObjectMeta
		Spec     any
	}
	Live   any
	Rounds int
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func resolve(spec typed.ParseableType, in *input) any {
	owned := fieldpath.NewSet()
	for _, entry := range in.Object.Metadata.ManagedFields {
		if entry.Manager == "operator" {
			continue
		}
		fields := fieldpath.NewSet()
		must(0, fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())))
		owned = owned.Union(fields.WithPrefix(fieldpath.MakePathOrDie("spec")[0]))
	}
	extracted := must(spec.FromUnstructured(in.Object.Spec)).ExtractItems(owned.Leaves())
	return must(must(spec.FromUnstructured(in.Live)).Merge(extracted)).AsValue().Unstructured()
}

func main() {
	var in input
	must(0, json.NewDecoder(os.Stdin).Decode(&in))
	spec := must(typed.NewParser(schema)).Type("spec")
	var desired any
	start := time.Now()
	for range in.Rounds {
		desired = resolve(spec, &in)
	}
	result := map[string]any{"seconds": time.Since(start).Seconds(), "spec": desired}
	must(0, json.NewEncoder(os.Stdout).Encode(result))
}
