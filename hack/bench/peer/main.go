// Command peer serves Parley's central promise, one turn at a time with everything pending merged
// into the next, as a user would build it without Parley. The benchmark starts it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
)

// A queue is one way to build the product. Send returns once the message is durable.
type queue interface {
	Open(ctx context.Context, session string) error
	Send(ctx context.Context, session string, m message) error
}

type options struct {
	// store is a Postgres URL, or the address of a Temporal server.
	store string
	agent *agent
}

var queues = map[string]func(context.Context, options) (queue, error){
	"river":       newRiver,
	"dbos":        newDBOS,
	"temporal":    newTemporal,
	"transaction": newTransaction,
	"floor":       newFloor,
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	system := flag.String("system", "", "what to build the queue on")
	address := flag.String("address", "", "where to listen")
	agentURL := flag.String("agent", "", "the agent's URL")
	certFile := flag.String("cert", "", "a PEM file with the key and certificate to serve, which the agent serves too")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	build, ok := queues[*system]
	if !ok {
		return fmt.Errorf("no system is called %q", *system)
	}
	store, token := os.Getenv("PEER_STORE"), os.Getenv("PEER_TOKEN")
	if store == "" || token == "" {
		return errors.New("set PEER_STORE and PEER_TOKEN")
	}
	agent, err := newAgent(*agentURL, *certFile)
	if err != nil {
		return err
	}
	q, err := build(ctx, options{store: store, agent: agent})
	if err != nil {
		return fmt.Errorf("starting %s: %w", *system, err)
	}
	return serve(ctx, q, *address, *certFile, token)
}
