// Command yamloracle reads files with the libraries that kubectl uses for -f.
//
// Standard input has one base64-encoded file on each line. For each, standard output has one line
// of JSON: {"objects": [...]} with the objects as kubectl would send them, or {"error": "..."}.
package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// kubectl looks at this many bytes to tell JSON from YAML.
const sniffLength = 4096

type result struct {
	Objects []any  `json:"objects"`
	Error   string `json:"error,omitempty"`
}

// addObjects appends object to the result, or its items if it is a list.
func (r *result) addObjects(object runtime.Object) error {
	content := object.(runtime.Unstructured)
	if content.IsList() {
		return content.EachListItem(r.addObjects)
	}
	if object.GetObjectKind().GroupVersionKind().Kind == "" {
		return errors.New("a list item has no kind")
	}
	r.Objects = append(r.Objects, content.UnstructuredContent())
	return nil
}

func (r *result) readFile(file []byte) error {
	text := transform.NewReader(bytes.NewReader(file), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	decoder := yaml.NewYAMLOrJSONDecoder(text, sniffLength)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(document.Raw) == 0 {
			continue
		}
		object, _, err := unstructured.UnstructuredJSONScheme.Decode(document.Raw, nil, nil)
		if err != nil {
			return err
		}
		if err := r.addObjects(object); err != nil {
			return err
		}
	}
}

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	output := json.NewEncoder(os.Stdout)
	for lines.Scan() {
		file, err := base64.StdEncoding.DecodeString(lines.Text())
		if err != nil {
			log.Fatal(err)
		}
		read := result{Objects: []any{}}
		if err := read.readFile(file); err != nil {
			read = result{Error: err.Error()}
		}
		if err := output.Encode(read); err != nil {
			log.Fatal(err)
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}
