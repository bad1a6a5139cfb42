package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

// secrets are the values that an AgentBackend takes from Secrets.
type secrets map[v1alpha1.SecretKeyRef]string

// value is empty for no reference.
func (s secrets) value(ref *v1alpha1.SecretKeyRef) string {
	if ref == nil {
		return ""
	}
	return s[*ref]
}

// redact takes the values out of a text. Of one like "Bearer TOKEN", a server may quote the token alone.
func (s secrets) redact(text string) string {
	var hidden []string
	for _, value := range s {
		hidden = append(hidden, value)
		if _, token, ok := strings.CutLast(value, " "); ok {
			hidden = append(hidden, token)
		}
	}
	// The longest go first, since one may hold another.
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range hidden {
		pairs = append(pairs, value, "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// readSecrets reads each Secret once, so that two of its keys that are rotated together are used together.
func (p *Pool) readSecrets(ctx context.Context, namespace string, refs []v1alpha1.SecretKeyRef) (secrets, error) {
	ctx = context.WithoutCancel(ctx) // the answer is shared, so one turn's stop must not spoil it
	values, read := secrets{}, map[string]*corev1.Secret{}
	for _, ref := range refs {
		if read[ref.Name] == nil {
			read[ref.Name] = &corev1.Secret{}
			switch err := p.readLive(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, read[ref.Name]); {
			case apierrors.IsNotFound(err):
				return nil, unusable(ref, "there is no such Secret in this namespace; create it")
			case apierrors.IsForbidden(err):
				return nil, unusable(ref, "the manager's ServiceAccount may not read it")
			case err != nil:
				return nil, unavailable(fmt.Errorf("reading Secret %q: %w", ref.Name, err))
			}
		}
		// A value made from a file or with echo ends in a newline.
		switch values[ref] = strings.TrimSpace(string(read[ref.Name].Data[ref.Key])); {
		case values[ref] == "":
			return nil, unusable(ref, "the key is missing or empty")
		case strings.ContainsFunc(values[ref], unicode.IsControl):
			return nil, unusable(ref, "the value must be one line of text")
		}
	}
	return values, nil
}

func unusable(ref v1alpha1.SecretKeyRef, why string) error {
	return awaiting(chat.BackendInvalid, "key %q of Secret %q: %s", ref.Key, ref.Name, why)
}
