// The conversion of bench/serve.cpp, written in Go for controller-runtime's webhook server.
// It runs no manager, cache or client, which would add to its memory.
//
// Usage: webhook PORT DIRECTORY, where DIRECTORY has tls.crt and tls.key.
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

func main() {
	port, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	logf.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	kind := schema.GroupKind{Group: "example.com", Kind: "Route"}
	scheme.AddKnownTypeWithName(kind.WithVersion("v1alpha1"), &OldRoute{})
	scheme.AddKnownTypeWithName(kind.WithVersion("v1"), &Route{})

	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, CertDir: os.Args[2]})
	server.Register("/convert", conversion.NewWebhookHandler(scheme, conversion.NewRegistry()))
	log.Fatal(server.Start(context.Background()))
}
