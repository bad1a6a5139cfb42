// Command demo-agent is a webhook agent that needs no key and no model. It repeats what it read.
//
// The first word of a turn makes it do more: docs/development.md lists them. With --work it is a worker instead.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"k8s.io/client-go/tools/clientcmd"

	"parley.dev/parley/api/chat"
)

func main() {
	address := flag.String("address", "127.0.0.1:8089", "where to listen")
	caFile := flag.String("ca-file", "", "a file with the AgentBackend's status.caBundle, to trust for attached files and callbacks")
	kubeconfig := flag.String("kubeconfig", "", "credentials with the role parley-agent, for posts and for --work")
	backend := flag.String("work", "", "an AgentBackend in the namespace default, whose turns to claim")
	flag.Parse()

	a := &agent{release: make(chan struct{}), caFile: *caFile}
	if *kubeconfig != "" || *backend != "" {
		config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
		if err == nil {
			a.cluster, err = chat.ForConfig(config)
		}
		if err != nil {
			log.Fatalf("reading --kubeconfig: %v", err)
		}
	}
	if *backend != "" {
		log.Fatal(a.cluster.Work(context.Background(), chat.Worker{Namespace: "default", Backend: *backend, Concurrency: 8}, a.job))
	}

	secret := os.Getenv("SIGNING_SECRET")
	if secret == "" {
		log.Fatal("set SIGNING_SECRET to the whsec_ secret that the AgentBackend signs with")
	}
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		log.Fatalf("reading SIGNING_SECRET: %v", err)
	}
	a.verifier = verifier
	server := &http.Server{Addr: *address, Handler: a.handler(), ReadHeaderTimeout: 10 * time.Second}
	log.Printf("answering at http://%s/turn", *address)
	log.Fatal(server.ListenAndServe())
}
