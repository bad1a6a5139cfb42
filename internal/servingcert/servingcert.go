// Package servingcert keeps the one certificate with which a replica serves its
// webhooks, the chat API and metrics. cert-controller issues and rotates it in a
// Secret. It is served straight from that Secret, because a mounted volume would
// lag by up to a minute and exists only in a pod.
package servingcert

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
)

// The names that the shipped manifests give these objects.
const (
	secretName     = "parley-tls"
	serviceName    = "parley"
	webhooksName   = "parley"
	apiServiceName = "v1alpha1.chat.parley.dev"
)

// Source holds the current certificate. Servers can be given it before Setup is called.
type Source struct {
	// Namespace is the one that Parley is installed in.
	Namespace string
	// ExtraDNSNames are added to the Service's names whenever a certificate is issued.
	ExtraDNSNames []string
	// Dir receives a copy of the certificate, never of its key: cert-controller
	// stops the manager unless it finds one there.
	Dir string

	secrets toolscache.ListerWatcher
	current atomic.Pointer[tls.Certificate]
	ca      atomic.Pointer[string]
}

// Setup has the manager issue the certificate, follow it, and inject its
// authority wherever the API server needs it.
func (s *Source) Setup(mgr ctrl.Manager) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("creating the certificate directory (--cert-dir must be writable): %w", err)
	}
	clients, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	s.secrets = toolscache.NewListWatchFromClient(clients.CoreV1().RESTClient(), "secrets",
		s.Namespace, fields.OneTermEqualSelector("metadata.name", secretName))
	if err := mgr.Add(s); err != nil {
		return err
	}

	host := serviceName + "." + s.Namespace + ".svc"
	return rotator.AddRotator(yieldingManager{mgr}, &rotator.CertRotator{
		SecretKey:      types.NamespacedName{Namespace: s.Namespace, Name: secretName},
		CertDir:        s.Dir,
		CAName:         "parley-ca",
		CAOrganization: "parley",
		DNSName:        host,
		ExtraDNSNames:  append([]string{host + ".cluster.local"}, s.ExtraDNSNames...),
		IsReady:        make(chan struct{}),
		FieldOwner:     "parley",
		Webhooks: []rotator.WebhookInfo{
			{Name: webhooksName, Type: rotator.Mutating},
			{Name: webhooksName, Type: rotator.Validating},
			{Name: apiServiceName, Type: rotator.APIService},
		},
	})
}

// NeedLeaderElection is false because every replica serves.
func (s *Source) NeedLeaderElection() bool { return false }

// Start follows the Secret until ctx ends.
func (s *Source) Start(ctx context.Context) error {
	load := func(obj any) {
		if err := s.load(obj.(*corev1.Secret)); err != nil {
			ctrl.Log.WithName("servingcert").Error(err, "Cannot load the serving certificate", "secret", secretName)
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: s.secrets,
		ObjectType:    &corev1.Secret{},
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    load,
			UpdateFunc: func(_, obj any) { load(obj) },
		},
	})
	informer.RunWithContext(ctx)
	return nil
}

func (s *Source) load(secret *corev1.Secret) error {
	pem := secret.Data[corev1.TLSCertKey]
	if len(pem) == 0 {
		return nil // not issued yet
	}
	certificate, err := tls.X509KeyPair(pem, secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	s.ca.Store(new(string(secret.Data["ca.crt"])))
	s.current.Store(&certificate)
	return os.WriteFile(filepath.Join(s.Dir, corev1.TLSCertKey), pem, 0o600)
}

// CA returns the PEM certificate of the authority that issued the certificate, or "" until there is one.
func (s *Source) CA() string { return *cmp.Or(s.ca.Load(), new("")) }

// GetCertificate is for tls.Config.
func (s *Source) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := s.current.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("no certificate has been issued in the Secret " + secretName + " yet")
}

// Ready is a readiness check that passes once there is a certificate to serve.
func (s *Source) Ready(*http.Request) error {
	_, err := s.GetCertificate(nil)
	return err
}
