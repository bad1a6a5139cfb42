// Command demo-agent is a webhook agent that needs no key and no model. It repeats what it read.
//
// A turn that starts with "slow" takes 20 seconds, or as long as it says ("slow 2m"), or until
// someone posts to /release. A turn that starts with "approve" asks for approval first.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// sampleSecret is the signing secret in config/samples/quickstart.
const sampleSecret = "whsec_YSBzYW1wbGUga2V5IHRoYXQgZ3VhcmRzIG5vdGhpbmc="

func main() {
	address := flag.String("address", "127.0.0.1:8089", "where to listen")
	secret := flag.String("secret", sampleSecret, "the Standard Webhooks secret that requests must be signed with")
	flag.Parse()

	verifier, err := standardwebhooks.NewWebhook(*secret)
	if err != nil {
		log.Fatalf("reading --secret: %v", err)
	}
	server := &http.Server{Addr: *address, Handler: newAgent(verifier), ReadHeaderTimeout: 10 * time.Second}
	log.Printf("answering at http://%s/turn", *address)
	log.Fatal(server.ListenAndServe())
}
