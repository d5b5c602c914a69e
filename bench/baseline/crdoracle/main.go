// Validates CRDs with the API server's own packages, on all cores. It is the oracle for the cost
// estimate in tests/conformance, and the peer for validating CRDs in ./dev bench.
//
// Usage: crdoracle [-estimates] FILE... It prints one line of JSON for each CRD, in input order.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/big"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

type result struct {
	Name   string   `json:"name"`
	Errors []string `json:"errors"`
	// The decimal cost of each expression that compiles, by its path in the manifest. A schema that
	// an earlier version also has is omitted.
	Estimates map[string]string `json:"estimates,omitempty"`
}

func main() {
	printsEstimates := flag.Bool("estimates", false, "also print the estimate for each expression")
	flag.Parse()
	resultsByFile := make([][]result, flag.NArg())
	slots := make(chan struct{}, runtime.NumCPU())
	var workers sync.WaitGroup
	for index, path := range flag.Args() {
		slots <- struct{}{}
		workers.Go(func() {
			defer func() { <-slots }()
			var err error
			if resultsByFile[index], err = validateFile(path, *printsEstimates); err != nil {
				log.Fatalf("%s: %v", path, err)
			}
		})
	}
	workers.Wait()
	encoder := json.NewEncoder(os.Stdout)
	for _, crdResult := range slices.Concat(resultsByFile...) {
		if err := encoder.Encode(crdResult); err != nil {
			log.Fatal(err)
		}
	}
}

func validateFile(path string, addsEstimates bool) ([]result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var results []result
	for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
		var manifest v1.CustomResourceDefinition
		if err := decoder.Decode(&manifest); errors.Is(err, io.EOF) {
			return results, nil
		} else if err != nil {
			return nil, err
		}
		if manifest.Kind != "CustomResourceDefinition" {
			continue
		}
		crdResult, err := validateManifest(&manifest, addsEstimates)
		if err != nil {
			return nil, err
		}
		results = append(results, crdResult)
	}
}

func validateManifest(manifest *v1.CustomResourceDefinition, addsEstimates bool) (result, error) {
	// The API server discards the status of a new CRD, and defaulting sets its storedVersions.
	manifest.Status = v1.CustomResourceDefinitionStatus{}
	v1.SetObjectDefaults_CustomResourceDefinition(manifest)
	var crd apiextensions.CustomResourceDefinition
	if err := v1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(manifest, &crd, nil); err != nil {
		return result{}, err
	}
	crdResult := result{Name: crd.Name, Errors: []string{}, Estimates: map[string]string{}}
	for _, fieldError := range validation.ValidateCustomResourceDefinition(context.Background(), &crd) {
		crdResult.Errors = append(crdResult.Errors, fieldError.Error())
	}
	if !addsEstimates {
		return crdResult, nil
	}
	var earlierSchemas []*apiextensions.CustomResourceValidation
	for index, version := range crd.Spec.Versions {
		schema, err := apiextensions.GetSchemaForVersion(&crd, version.Name)
		if err != nil {
			return result{}, err
		}
		isEqual := func(other *apiextensions.CustomResourceValidation) bool { return reflect.DeepEqual(other, schema) }
		if schema == nil || slices.ContainsFunc(earlierSchemas, isEqual) {
			continue
		}
		earlierSchemas = append(earlierSchemas, schema)
		root := schema.OpenAPIV3Schema
		path := fmt.Sprintf("spec.versions[%d].schema.openAPIV3Schema", index)
		if err := addEstimates(root, validation.RootCELContext(root), path, crdResult.Estimates); err != nil {
			return result{}, err
		}
	}
	return crdResult, nil
}

// addEstimates adds the costs of the expressions at and below node to estimates.
func addEstimates(node *apiextensions.JSONSchemaProps, scope *validation.CELSchemaContext, path string, estimates map[string]string) error {
	var errs []error
	if len(node.XValidations) > 0 {
		errs = append(errs, addNodeEstimates(scope, path, estimates))
	}
	for name, property := range node.Properties {
		errs = append(errs, addEstimates(&property, scope.ChildPropertyContext(&property, name), path+".properties["+name+"]", estimates))
	}
	if node.Items != nil && node.Items.Schema != nil {
		errs = append(errs, addEstimates(node.Items.Schema, scope.ChildItemsContext(node.Items.Schema), path+".items", estimates))
	}
	if values := node.AdditionalProperties; values != nil && values.Schema != nil {
		errs = append(errs, addEstimates(values.Schema, scope.ChildAdditionalPropertiesContext(values.Schema), path+".additionalProperties", estimates))
	}
	return errors.Join(errs...)
}

func addNodeEstimates(scope *validation.CELSchemaContext, path string, estimates map[string]string) error {
	types, err := scope.TypeInfo()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	environments := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	rules, err := cel.Compile(types.Schema, types.DeclType, celconfig.PerCallLimit, environments, cel.StoredExpressionsEnvLoader())
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for index, rule := range rules {
		entry := fmt.Sprintf("%s.x-kubernetes-validations[%d]", path, index)
		cardinality := rule.MaxCardinality
		if scope.MaxCardinality != nil {
			cardinality = *scope.MaxCardinality
		}
		if rule.Program != nil {
			estimates[entry+".rule"] = formatProduct(rule.MaxCost, cardinality)
		}
		if rule.MessageExpression != nil {
			estimates[entry+".messageExpression"] = formatProduct(rule.MessageExpressionMaxCost, 1)
		}
	}
	return nil
}

// formatProduct returns cost times cardinality in decimal, saturated at the largest uint64.
func formatProduct(cost, cardinality uint64) string {
	product := new(big.Int).Mul(new(big.Int).SetUint64(cost), new(big.Int).SetUint64(cardinality))
	if !product.IsUint64() {
		product.SetUint64(^uint64(0))
	}
	return product.String()
}
