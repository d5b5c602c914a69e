// The usual storage migration, as the peer in ./dev bench: list every object,
// send each an empty patch, one at a time with no rate limit, then trim
// status.storedVersions.
package main

import (
	"context"
	"fmt"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: baseline KUBECONFIG CRD")
		os.Exit(2)
	}
	if err := migrate(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func connect(kubeconfig string) (client.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	scheme := runtime.NewScheme()
	if err := apiextensionsv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

func migrate(ctx context.Context, kubeconfig, name string) error {
	cluster, err := connect(kubeconfig)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := cluster.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
		return err
	}
	var storage string
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			storage = version.Name
		}
	}

	var objects unstructured.UnstructuredList
	objects.SetAPIVersion(crd.Spec.Group + "/" + storage)
	objects.SetKind(crd.Spec.Names.ListKind)
	if err := cluster.List(ctx, &objects); err != nil {
		return err
	}
	emptyPatch := client.RawPatch(types.MergePatchType, []byte("{}"))
	for i := range objects.Items {
		if err := cluster.Patch(ctx, &objects.Items[i], emptyPatch); client.IgnoreNotFound(err) != nil {
			return err
		}
	}

	crd.Status.StoredVersions = []string{storage}
	return cluster.Status().Update(ctx, &crd)
}
