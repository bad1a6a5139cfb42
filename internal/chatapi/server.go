// Package chatapi serves the chat API: one handler for requests that come through the API server
// and for those that come directly.
//
// It only translates between HTTP and the use cases of package service. routes.go lists the API, and
// request.go has the path that every request takes.
package chatapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel/trace"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/service"
)

const (
	maxHeaderBytes = 64 << 10
	readTimeout    = 10 * time.Second
	// writeTimeout runs from the start of a request, or of each write to a follower.
	writeTimeout = 30 * time.Second
	idleTimeout  = 2 * time.Minute
	// shutdownTimeout is how long requests get to finish when the server stops.
	shutdownTimeout = 5 * time.Second
)

// Options are what a Server works with.
type Options struct {
	// Address is where to listen, as host:port.
	Address        string
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	Service        *service.Service
	// Tracing, if set, gets a span for each request.
	Tracing trace.TracerProvider
}

// A Server serves the chat API. It runs on every replica.
type Server struct {
	Options
	http   *http.Server
	logger logr.Logger

	draining context.Context
	drain    context.CancelFunc
}

// NewServer returns a server for the manager to run.
func NewServer(o Options, logger logr.Logger) *Server {
	s := &Server{Options: o, logger: logger}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.http = &http.Server{
		Handler: s.handler(),
		// The certificate is verified with each request, against the CA as it is then.
		TLSConfig:      &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: o.GetCertificate, ClientAuth: tls.RequestClientCert},
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		// Anyone who can reach the port can cause a handshake error, so those are for debugging.
		ErrorLog: slog.NewLogLogger(logr.ToSlogHandler(s.logger.V(1)), slog.LevelInfo),
	}
	return s
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	serveDiscovery(mux)
	methods := map[string][]string{}
	for _, r := range routes {
		methods[r.pattern()] = append(methods[r.pattern()], r.method)
		mux.HandleFunc(r.method+" "+r.pattern(), s.serve(r))
	}
	mux.HandleFunc(signedFile.method+" "+signedFile.pattern(), s.serve(signedFile))
	for pattern, allowed := range methods {
		allow := strings.Join(allowed, ", ")
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", allow)
			(&request{Server: s, w: w, r: r}).fail(chat.Refuse(chat.MethodNotAllowed, "this path takes %s", allow))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		(&request{Server: s, w: w, r: r}).fail(chat.Refuse(chat.NotFound, "the chat API has no such path; see /openapi/v3%s", chat.Prefix))
	})
	return mux
}

// NeedLeaderElection is false: every replica takes messages.
func (*Server) NeedLeaderElection() bool { return false }

// Start serves until ctx ends.
func (s *Server) Start(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Address)
	if err != nil {
		return fmt.Errorf("listening for the chat API: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { s.Service.Gate.Run(ctx) })
	running.Go(func() {
		<-ctx.Done()
		s.shutDown()
	})
	if err := s.http.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the chat API: %w", err)
	}
	return nil
}

// Drain moves clients on to other replicas: it ends every follower, takes no new one, and keeps no
// connection open. Other requests are still answered.
func (s *Server) Drain() {
	s.drain()
	s.http.SetKeepAlivesEnabled(false)
}

func (s *Server) shutDown() {
	s.Drain()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}
