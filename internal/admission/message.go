package admission

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/objects"
)

type messageRequest = request[v1alpha1.Message]

// message stamps a Message. Creating one reads only the cache if its Session is there. Whether it
// is accepted is not decided here: that answer belongs on record, and in its status.
func (v *reviewer) message(ctx context.Context, r messageRequest) (patch, error) {
	m := r.new
	m.Spec.Sender, m.Spec.Stamp = v.messageStamp(r)

	var err error
	switch {
	case r.creates():
		send := objects.Send(m)
		send.ID = cmp.Or(m.Name, m.GenerateName, "unnamed") // the API server makes or demands a name later
		err = send.Check().Err()
	case m.Spec.Cancelled && !r.old.Spec.Cancelled:
		err = v.checkCancel(ctx, r.old, r.UserInfo.Username)
	}
	if err != nil {
		return nil, err
	}

	if isName(m.Spec.Session) {
		s, err := v.find.Session(ctx, r.Namespace, m.Spec.Session)
		if err == nil {
			tie(m, s)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading the Message's Session: %w", err)
		}
	}
	changes := patch{set("/spec/sender", m.Spec.Sender), set("/spec/stamp", m.Spec.Stamp)}
	if len(m.OwnerReferences) > 0 {
		changes = append(changes, set("/metadata/ownerReferences", m.OwnerReferences))
	}
	return changes, nil
}

// messageStamp keeps a new Message's id and log, so that a restored one finds itself in that log and
// is not sent again. Who sent it, and when, are never the client's to say.
func (v *reviewer) messageStamp(r messageRequest) (sender string, stamp v1alpha1.MessageStamp) {
	if !r.creates() {
		return r.old.Spec.Sender, r.old.Spec.Stamp
	}
	stamp = r.new.Spec.Stamp
	stamp.ID, stamp.At = cmp.Or(stamp.ID, rand.Text()), v.clock.stamp(time.Now())
	return r.UserInfo.Username, stamp
}

// tie binds a Message to its Session's log and present interval, unless it belongs to another log.
func tie(m *v1alpha1.Message, s *v1alpha1.Session) {
	switch stamp := &m.Spec.Stamp; stamp.LogID {
	case "":
		stamp.LogID, stamp.ReopenCount = s.Spec.LogID, s.Spec.ReopenCount
	case s.Spec.LogID:
		stamp.ReopenCount = min(stamp.ReopenCount, s.Spec.ReopenCount)
	default:
		return
	}
	own(m, s)
}

// own has an object deleted with the Session. It replaces a reference to an earlier Session of that
// name, which a restored object would otherwise be collected for.
func own(object metav1.Object, s *v1alpha1.Session) {
	owner := metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Session", Name: s.Name, UID: s.UID}
	others := slices.DeleteFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
		return o.APIVersion == owner.APIVersion && o.Kind == owner.Kind && o.Name == owner.Name
	})
	object.SetOwnerReferences(append(others, owner))
}
