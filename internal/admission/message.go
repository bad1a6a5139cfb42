package admission

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/kube"
)

type messageRequest = request[v1alpha1.Message]

// message stamps a Message. Creating one reads only the cache if its Session is open. Whether it
// is accepted is not decided here: that answer belongs on record, and in its status.
func (v *reviewer) message(ctx context.Context, r messageRequest) (patch, error) {
	m := r.new
	m.Spec.Sender, m.Spec.Stamp = v.messageStamp(r)

	var err error
	switch {
	case r.creates():
		send := kube.Send(m)
		send.ID = cmp.Or(m.Name, m.GenerateName, "unnamed") // the API server makes or demands a name later
		err = cmp.Or(send.Check(), fitsEtcd(m)).Err()
	case !reflect.DeepEqual(m.Spec.Parts, r.old.Spec.Parts) || !reflect.DeepEqual(m.Spec.Metadata, r.old.Spec.Metadata):
		// The schema cannot compare free-form JSON.
		err = chat.Refuse(chat.Invalid, "parts and metadata are immutable: send a new Message, or edit a pending one with kubectl parley edit")
	case m.Spec.Cancelled && !r.old.Spec.Cancelled:
		err = v.checkCancel(ctx, r.old, r.UserInfo.Username)
	}
	if err != nil {
		return nil, err
	}

	if isName(m.Spec.Session) {
		s, err := v.find.OpenSession(ctx, r.Namespace, m.Spec.Session)
		if err == nil {
			v.tie(m, s)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading the Message's Session: %w", err)
		}
	}
	changes := append(setOwners(m), set("/spec/sender", m.Spec.Sender), set("/spec/stamp", m.Spec.Stamp))
	if r.creates() && !serverSideApplied(m) {
		// The API server then tracks no field managers for it, which is a third of what it costs there.
		changes = append(changes, set("/metadata/managedFields", []metav1.ManagedFieldsEntry{}))
	}
	return changes, nil
}

// fitsEtcd leaves room for a status within etcd's 1.5 MiB, where JSON spells some characters with six bytes.
func fitsEtcd(m *v1alpha1.Message) *chat.Refusal {
	if stored, _ := json.Marshal(m.Spec); len(stored) > 1<<20 {
		return chat.Refuse(chat.TooLarge,
			"with its special characters escaped, its content takes over 1 MiB, which is too much for an object; send it with the chat API")
	}
	return nil
}

func serverSideApplied(m *v1alpha1.Message) bool {
	return slices.ContainsFunc(m.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		return e.Operation == metav1.ManagedFieldsOperationApply
	})
}

// messageStamp keeps the stamp of a restored Message, so that it finds itself in its log and has the
// fate that it had. Who sent it is never the client's to say, nor is a time that has yet to come.
func (v *reviewer) messageStamp(r messageRequest) (sender string, stamp v1alpha1.MessageStamp) {
	if !r.creates() {
		return r.old.Spec.Sender, r.old.Spec.Stamp
	}
	stamp = r.new.Spec.Stamp
	restored := stamp.ID != "" && stamp.LogID != "" && !stamp.At.IsZero()
	if now := v.clock.stamp(v.Engine.Now()); !restored || now.Before(&stamp.At) {
		stamp.At = now
	}
	if !restored {
		stamp.Epoch = v.Engine.Epoch()
	}
	stamp.ID = cmp.Or(stamp.ID, rand.Text())
	return r.UserInfo.Username, stamp
}

// tie binds a Message to its Session's log and present interval, unless it belongs to another log.
func (v *reviewer) tie(m *v1alpha1.Message, s *v1alpha1.Session) {
	switch stamp := &m.Spec.Stamp; stamp.LogID {
	case "":
		stamp.LogID, stamp.ReopenCount, stamp.Epoch = s.Spec.LogID, s.Spec.ReopenCount, v.Engine.Epoch()
	case s.Spec.LogID:
		stamp.ReopenCount = min(stamp.ReopenCount, s.Spec.ReopenCount)
	default:
		return
	}
	kube.Own(m, s)
}
