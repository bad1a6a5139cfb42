package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"parley.dev/parley/internal/backend/egress"
)

type options struct {
	webhookAddress, chatAddress, metricsAddress, healthAddress, pprofAddress string

	namespace, replicaName string
	watchNamespaces        []string
	advertiseURL           string
	certDir                string
	certExtraDNSNames      []string
	allowLoopbackBackends  bool

	// egressProxy is made by check, because the flag package would quote a URL that it refuses, password and all.
	egressProxyURL string
	egressDirect   []string
	egressProxy    *egress.Proxy

	messageTTL, reopenWindow, retention, drainTimeout time.Duration
	lifecycleSink                                     string
	memoryLimit                                       string

	// databaseURL holds a password, so it is not a flag, which any process could read.
	databaseURL  string
	logLevel     slog.Level
	printVersion bool
}

func defineFlags(f *flag.FlagSet) *options {
	o := &options{databaseURL: strings.TrimSpace(os.Getenv("PARLEY_DATABASE_URL"))}
	hostname, _ := os.Hostname() // check asks for --replica-name if there is none

	f.StringVar(&o.webhookAddress, "webhook-bind-address", ":9443", "where to serve the admission webhooks")
	f.StringVar(&o.chatAddress, "chat-bind-address", ":8443", "where to serve the chat API")
	f.StringVar(&o.metricsAddress, "metrics-bind-address", ":8080", "where to serve metrics, over TLS and to authorized callers; 0 for nowhere")
	f.StringVar(&o.healthAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz")
	f.StringVar(&o.pprofAddress, "pprof-bind-address", "", "where to serve Go profiles, with no authentication (default nowhere)")

	f.StringVar(&o.namespace, "namespace", os.Getenv("POD_NAMESPACE"), "the namespace that Parley is installed in (default $POD_NAMESPACE)")
	f.StringVar(&o.replicaName, "replica-name", hostname, "this replica's identity in leader election; no two may share one")
	f.Func("watch-namespaces", "comma-separated `namespaces` to serve (default all)", appendList(&o.watchNamespaces))
	f.StringVar(&o.advertiseURL, "advertise-url", os.Getenv("PARLEY_ADVERTISE_URL"),
		"the `URL` at which agents reach the chat API, for files and callbacks (default $PARLEY_ADVERTISE_URL, or that of the Service)")
	f.StringVar(&o.certDir, "cert-dir", filepath.Join(os.TempDir(), "parley-certs"), "a writable directory for a copy of the serving certificate")
	f.Func("cert-extra-dns-names", "more comma-separated `names` for the serving certificate, when one is issued", appendList(&o.certExtraDNSNames))
	f.BoolVar(&o.allowLoopbackBackends, "allow-loopback-backends", false, "let AgentBackends name loopback addresses, as the local stack does")
	f.StringVar(&o.egressProxyURL, "egress-proxy", "", "the `URL` of an HTTP proxy through which to reach agents outside the cluster (default none)")
	f.Func("egress-direct", "comma-separated `domains` and address ranges to reach without the proxy, beyond Services and private addresses",
		appendList(&o.egressDirect))

	f.DurationVar(&o.messageTTL, "message-ttl", time.Hour, "how long a finished Message object stays, 0 for ever; the log keeps the message")
	f.DurationVar(&o.reopenWindow, "reopen-window", 0, "how long after a close a session can be reopened (default for ever)")
	f.DurationVar(&o.retention, "retention", 0, "purge logs that have been closed for this long (default never)")
	f.DurationVar(&o.drainTimeout, "drain-timeout", 630*time.Second, "how long a stopping replica waits for its open turns")
	f.StringVar(&o.lifecycleSink, "lifecycle-sink", "", "the `URL` that gets a CloudEvent for every close and reopen")

	f.StringVar(&o.memoryLimit, "memory-limit", os.Getenv("PARLEY_MEMORY_LIMIT"),
		"the `size` to stay within, such as 2Gi (default $PARLEY_MEMORY_LIMIT, the container's limit, or 1Gi)")
	f.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the least severe `level` to log: debug, info or error")
	f.BoolVar(&o.printVersion, "version", false, "print the version and exit")
	return o
}

func appendList(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
		return nil
	}
}

func (o *options) check(arguments []string) error {
	switch {
	case len(arguments) > 0:
		return fmt.Errorf("the manager takes only flags, not %q; see --help", arguments[0])
	case o.namespace == "":
		return errors.New("set --namespace or POD_NAMESPACE to the namespace that Parley is installed in")
	case o.replicaName == "":
		return errors.New("set --replica-name to a name that no other replica has")
	case min(o.messageTTL, o.reopenWindow, o.retention, o.drainTimeout) < 0:
		return errors.New("--message-ttl, --reopen-window, --retention and --drain-timeout cannot be negative")
	}
	o.advertiseURL = strings.TrimRight(cmp.Or(strings.TrimSpace(o.advertiseURL), "https://"+serviceName+"."+o.namespace+".svc"), "/")
	if u, err := url.Parse(o.advertiseURL); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(o.advertiseURL, "?#") {
		return errors.New("--advertise-url must be an https:// URL with no user name and no query, such as https://parley.example.com")
	}
	for _, namespace := range o.watchNamespaces {
		if len(content.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("--watch-namespaces takes names, and %q is not one; leave it out to serve all", namespace)
		}
	}
	return o.checkProxy()
}

func (o *options) checkProxy() (err error) {
	switch {
	case o.egressProxyURL != "":
		if o.egressProxy, err = egress.NewProxy(strings.TrimSpace(o.egressProxyURL), o.egressDirect); err != nil {
			return fmt.Errorf("--egress-proxy and --egress-direct: %w", err)
		}
	case len(o.egressDirect) > 0:
		return errors.New("--egress-direct has no effect without --egress-proxy")
	}
	return nil
}
