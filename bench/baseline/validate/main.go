// Validates objects with the API server's own packages, on all cores, compiling each schema once.
//
// Usage: validate CRD-DIRECTORY OBJECTS-FILE. It prints how many objects are valid and invalid.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/json"
	streams "k8s.io/apimachinery/pkg/util/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"
)

type verdict func(object map[string]any) bool

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// eachDocument calls visit, on all cores, with the JSON of each document in the files.
func eachDocument(files []string, visit func([]byte)) {
	texts := make(chan []byte, 256)
	var workers sync.WaitGroup
	for range runtime.NumCPU() {
		workers.Go(func() {
			for text := range texts {
				visit(must(yaml.YAMLToJSON(text)))
			}
		})
	}
	for _, name := range files {
		file := must(os.Open(name))
		reader := streams.NewYAMLReader(bufio.NewReader(file))
		for text, err := reader.Read(); err != io.EOF; text, err = reader.Read() {
			texts <- must(text, err)
		}
		check(file.Close())
	}
	close(texts)
	workers.Wait()
}

func compile(source *v1.JSONSchemaProps) verdict {
	var props apiextensions.JSONSchemaProps
	check(v1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(source, &props, nil))
	structural := must(schema.NewStructural(&props))
	openAPI, _, err := validation.NewSchemaValidator(&props)
	check(err)
	rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
	return func(object map[string]any) bool {
		unknown := pruning.PruneWithOptions(object, structural, true,
			schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(object, structural)
		defaulting.Default(object, structural)
		faults := validation.ValidateCustomResource(nil, object, openAPI)
		faults = append(faults, listtype.ValidateListSetsAndMaps(nil, structural, object)...)
		if len(faults) == 0 {
			faults, _ = rules.Validate(context.Background(), nil, structural, object, nil,
				celconfig.RuntimeCELCostBudget)
		}
		return len(unknown)+len(faults) == 0
	}
}

func main() {
	var verdicts sync.Map
	eachDocument(must(filepath.Glob(filepath.Join(os.Args[1], "*.yaml"))), func(text []byte) {
		var crd v1.CustomResourceDefinition
		check(json.Unmarshal(text, &crd))
		for _, version := range crd.Spec.Versions {
			verdicts.Store(fmt.Sprint(crd.Spec.Group, "/", version.Name, crd.Spec.Names.Kind),
				sync.OnceValue(func() verdict { return compile(version.Schema.OpenAPIV3Schema) }))
		}
	})
	var valid, invalid atomic.Int64
	eachDocument(os.Args[2:], func(text []byte) {
		var object map[string]any
		check(json.Unmarshal(text, &object))
		compiled, found := verdicts.Load(fmt.Sprint(object["apiVersion"], object["kind"]))
		if found && compiled.(func() verdict)()(object) {
			valid.Add(1)
		} else if object != nil {
			invalid.Add(1)
		}
	})
	fmt.Printf("{\"valid\": %d, \"invalid\": %d}\n", valid.Load(), invalid.Load())
}
