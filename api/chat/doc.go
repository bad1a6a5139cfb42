// Package chat is Parley's chat API: its types, and a client that retries safely and follows a log
// across reconnects.
//
// [ForConfig] goes through the Kubernetes API server with any kubeconfig. [Direct] goes straight to
// Parley with a ServiceAccount token, which is faster. Kubernetes RBAC decides both alike.
//
// Sessions are created, closed and reopened on the resources of package v1alpha1, not here.
package chat

// The API's place among those of Kubernetes.
const (
	Group   = "chat.parley.dev"
	Version = "v1alpha1"
	// Prefix starts every path.
	Prefix = "/apis/" + Group + "/" + Version
	// Audience is what a token must be issued for to be taken directly.
	Audience = "parley"
)

// HeaderLogID names the log in the answer to a follower. The follower gives it back as ?logID= when
// it resumes, so that it never goes on in the log of a new Session with the same name.
const HeaderLogID = "Parley-Log-Id"

// HeaderEpoch comes with it, and is given back as ?epoch=, so that the follower never goes on in a
// log that has lost its end.
const HeaderEpoch = "Parley-Epoch"

// Limits on a message.
const (
	// MaxTextBytes bounds its text, or its parts together.
	MaxTextBytes     = 256 << 10
	MaxParts         = 64
	MaxMetadataBytes = 16 << 10
)

// Sizes of a page, in events, entries or logs.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)
