// Command notice-consumer is an example lifecycle sink. It analyses a session at its first close
// only, and widens its summary at every close. It reads logs with the current kubeconfig.
package main

import (
	"context"
	"flag"
	"iter"
	"log"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"parley.dev/parley/api/chat"
)

func main() {
	address := flag.String("address", "127.0.0.1:8090", "where to listen")
	flag.Parse()

	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		log.Fatalf("reading the kubeconfig: %v", err)
	}
	client, err := chat.ForConfig(config)
	if err != nil {
		log.Fatalf("making a chat API client: %v", err)
	}
	// A log is read by its id, because its Session may be gone by now.
	read := func(ctx context.Context, namespace, logID string, after int64) iter.Seq2[chat.Event, error] {
		return client.Log(namespace, logID).Events(ctx, after)
	}
	server := &http.Server{Addr: *address, Handler: newConsumer(read, os.Stdout), ReadHeaderTimeout: 10 * time.Second}
	log.Printf("taking notices at http://%s", *address)
	log.Fatal(server.ListenAndServe())
}
