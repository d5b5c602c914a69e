// Command program builds apply configurations, extracts them from objects again, and prints both
// as JSON.
package main

import (
	"encoding/json"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crdsmith.example/conformance/corrected/apply"
	applyv1 "crdsmith.example/conformance/corrected/apply/corrected/v1"
	applyv2 "crdsmith.example/conformance/corrected/apply/corrected/v2"
	v1 "crdsmith.example/conformance/corrected/v1"
	v2 "crdsmith.example/conformance/corrected/v2"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// makeObject returns the object that `configuration` creates, in which "test" owns `fields`.
func makeObject[T any](configuration any, fields string) *T {
	object := new(T)
	must(0, json.Unmarshal(must(json.Marshal(configuration)), object))
	entry := metav1.ManagedFieldsEntry{Manager: "test", Operation: metav1.ManagedFieldsOperationApply}
	must(0, json.Unmarshal([]byte(fields), &entry.FieldsV1))
	any(object).(metav1.Object).SetManagedFields([]metav1.ManagedFieldsEntry{entry})
	return object
}

func main() {
	items := []v1.Item{{Name: "a"}, {Name: "b"}}
	widget := applyv1.Widget("w", "default").WithSpec(applyv1.WidgetSpec().
		WithHost("example.com").WithPort(80).WithProtocol("TCP").
		WithSelector(metav1.LabelSelector{MatchLabels: map[string]string{"app": "w"}}).
		WithName("pod").WithImage("image").WithDepth(1).
		WithOffset(-1).WithLetter('a').WithNames(new("name")).
		WithFirst(applyv1.Item().WithName("first")).WithSecond(applyv1.Item().WithName("second")).
		WithPrivate(applyv1.Private().WithValue("value")).
		WithSettings(applyv1.Settings().WithRetries(2)).
		WithDerived(applyv1.Derived().WithDepth(3).WithExtra("extra")).
		WithPage(v1.Page[v1.Item]{Entries: items}).WithItems(items))
	const widgetFields = `{"f:spec": {"f:protocol": {}, "f:derived": {"f:depth": {}},
		"f:items": {"k:{\"name\":\"b\"}": {".": {}, "f:name": {}}},
		"f:page": {"f:entries": {"k:{\"name\":\"a\"}": {".": {}, "f:name": {}}}}}}`
	pkg := makeObject[v2.Package](applyv2.Package("p").WithSize(4), `{"f:size": {}}`)

	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{
		"built":            widget,
		"extractedWidget":  must(applyv1.ExtractWidget(makeObject[v1.Widget](widget, widgetFields), "test")),
		"extractedPackage": must(applyv2.ExtractPackage(pkg, "test")),
		"extractedClient":  must(applyv2.ExtractClientRateLimit(makeObject[v2.Client](applyv2.Client("c", "default"), "{}"), "test")),
		"findsBothVersions": apply.ForKind(v1.SchemeGroupVersion.WithKind("Widget")) != nil &&
			apply.ForKind(v2.SchemeGroupVersion.WithKind("Package")) != nil,
	}))
}
