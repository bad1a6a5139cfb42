package kube

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/v1alpha1"
)

const (
	// maxKeptText is the largest content that a trimmed Message keeps.
	maxKeptText = 1 << 10
	// ListPage is how many objects are listed at a time, since each may be a MiB until it is trimmed.
	ListPage = 50
)

// Trim drops the large parts of one of Parley's objects, so that many can be kept in memory: its
// labels and annotations, and a Message's large content. A trimmed object is fit for a patch or a status
// update, and must never be written whole. Other kinds are left as they are.
func Trim(object runtime.Object) {
	switch o := object.(type) {
	case *v1alpha1.Message:
		tracked := Tracked(o)
		if trimMetadata(&o.ObjectMeta); tracked {
			o.Labels = trackedLabel
		}
		if body := Body(o); body.Bytes()+len(body.Metadata) > maxKeptText {
			o.Spec.Text, o.Spec.Parts, o.Spec.Metadata = "", nil, nil
		}
	case *v1alpha1.Session:
		trimMetadata(&o.ObjectMeta)
	case *v1alpha1.AgentQueue:
		trimMetadata(&o.ObjectMeta)
	case *v1alpha1.AgentBackend:
		trimMetadata(&o.ObjectMeta)
	}
}

// trackingKeys are the labels and annotations by which Argo CD and Flux know an object as theirs.
var trackingKeys = []string{
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "app.kubernetes.io/instance",
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name",
}

// trackedLabel stands for all of those in a trimmed object.
var trackedLabel = map[string]string{trackingKeys[0]: "trimmed"}

// Tracked reports whether a GitOps tool keeps a Message in the cluster, and would take its deletion for drift.
func Tracked(m *v1alpha1.Message) bool {
	return slices.ContainsFunc(trackingKeys, func(key string) bool { return m.Labels[key] != "" || m.Annotations[key] != "" })
}

func trimMetadata(m *metav1.ObjectMeta) { m.Labels, m.Annotations, m.ManagedFields = nil, nil, nil }

// WithText returns a Message with its content, which it reads from the API server if it was trimmed.
func (f Finder) WithText(ctx context.Context, m *v1alpha1.Message) (*v1alpha1.Message, error) {
	if m.Spec.Text != "" || m.Spec.Parts != nil {
		return m, nil
	}
	whole := &v1alpha1.Message{}
	err := f.Live.Get(ctx, client.ObjectKeyFromObject(m), whole)
	if err == nil && whole.UID != m.UID {
		err = apierrors.NewNotFound(schema.GroupResource{Group: v1alpha1.GroupVersion.Group, Resource: "messages"}, m.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the text of the Message %s: %w", m.Name, err)
	}
	return whole, nil
}

// UndeliveredMessages lists, trimmed and from the API server, those of a session that may yet enter
// its log or be cancelled.
func (f Finder) UndeliveredMessages(ctx context.Context, s *v1alpha1.Session) (messages []v1alpha1.Message, _ error) {
	for next := ""; ; {
		var page v1alpha1.MessageList
		if err := f.Live.List(ctx, &page, client.InNamespace(s.Namespace), undelivered(s.Name), client.Limit(ListPage), client.Continue(next)); err != nil {
			return nil, fmt.Errorf("listing the session's Messages: %w", err)
		}
		for i := range page.Items {
			Trim(&page.Items[i])
		}
		if messages, next = append(messages, page.Items...), page.Continue; next == "" {
			return messages, nil
		}
	}
}
