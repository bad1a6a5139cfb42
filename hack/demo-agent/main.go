// Command demo-agent is a webhook agent that needs no key and no model. It repeats what it read.
//
// A turn that starts with "slow" takes 20 seconds, or as long as it says ("slow 2m"), or until
// someone posts to /release. A turn that starts with "approve" asks for approval first. One that
// starts with "research" reasons and calls a tool. Attached files are read from their signed URLs.
package main

import (
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func main() {
	address := flag.String("address", "127.0.0.1:8089", "where to listen")
	caFile := flag.String("ca-file", "", "a file with the AgentBackend's status.caBundle, to trust when reading attached files")
	flag.Parse()

	secret := os.Getenv("SIGNING_SECRET")
	if secret == "" {
		log.Fatal("set SIGNING_SECRET to the whsec_ secret that the AgentBackend signs with")
	}
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		log.Fatalf("reading SIGNING_SECRET: %v", err)
	}
	server := &http.Server{Addr: *address, Handler: newAgent(verifier, *caFile), ReadHeaderTimeout: 10 * time.Second}
	log.Printf("answering at http://%s/turn", *address)
	log.Fatal(server.ListenAndServe())
}
