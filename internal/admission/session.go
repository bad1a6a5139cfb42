package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"uuid"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/kube"
)

type sessionRequest = request[v1alpha1.Session]

// session checks permission first, so that a refusal tells nothing to someone who may not ask.
func (v *reviewer) session(ctx context.Context, r sessionRequest) (patch, error) {
	for _, need := range sessionRights(r) {
		if err := v.require(ctx, r.Request, need); err != nil {
			return nil, err
		}
	}
	s, adopting := r.new, adopts(r)
	var (
		asItStands bool
		err        error
	)
	if adopting {
		if asItStands, err = v.checkAdoption(ctx, s); err != nil {
			return nil, err
		}
	}
	s.Spec.Stamps = stamps(r, &v1alpha1.Stamp{By: r.UserInfo.Username, At: v.clock.stamp(v.Engine.Now())}, asItStands)
	s.Spec.LogID = cmp.Or(s.Spec.LogID, r.old.Spec.LogID, uuid.New().String())

	if err = v.checkChange(ctx, r); err == nil && forks(r) && !adopting {
		s.Spec.Stamps.ForkEpoch = v.Engine.Epoch()
		s.Spec.Stamps.ForkLogID, err = v.forkSource(ctx, s)
	}
	if err != nil {
		return nil, err
	}

	changes := patch{set("/spec/logID", s.Spec.LogID), set("/spec/stamps", s.Spec.Stamps)}
	if r.old.DeletionTimestamp == nil && controllerutil.AddFinalizer(s, v1alpha1.LogFinalizer) {
		changes = append(changes, set("/metadata/finalizers", s.Finalizers))
	}
	return changes, nil
}

// adopts reports whether the client names a log, and so may be taking one that exists.
func adopts(r sessionRequest) bool { return r.old.Spec.LogID == "" && r.new.Spec.LogID != "" }

func forks(r sessionRequest) bool { return r.creates() && r.new.Spec.ForkFrom != nil }

// sessionRights lists what a change takes. A create is a change from nothing, so it takes the same.
func sessionRights(r sessionRequest) (rights []right) {
	was, is := &r.old.Spec, &r.new.Spec
	takes := func(asked bool, verb, to, role string) {
		if asked {
			rights = append(rights, right{authorizationv1.ResourceAttributes{
				Verb: verb, Group: v1alpha1.GroupVersion.Group, Resource: "sessions", Name: r.Name,
			}, to, role})
		}
	}
	takes(is.ReopenCount > was.ReopenCount, v1alpha1.VerbReopen, "reopen this session", "parley-maintainer")
	takes(adopts(r), v1alpha1.VerbReopen, "create a Session with a logID", "parley-maintainer")
	takes(is.ExecutionActivated && !was.ExecutionActivated, v1alpha1.VerbExecute, "activate execution", "parley-maintainer")
	takes(was.TokenBudget > 0 && (is.TokenBudget == 0 || is.TokenBudget > was.TokenBudget),
		v1alpha1.VerbBudget, "raise or remove tokenBudget", "parley-maintainer")
	takes(is.DeletionPolicy == v1alpha1.DeletionPurge && was.DeletionPolicy != v1alpha1.DeletionPurge,
		v1alpha1.VerbPurge, "set deletionPolicy to Purge", "parley-admin")
	takes(!r.creates() && len(newOwners(r.old, r.new)) > 0, "delete", "give this session an owner", "parley-maintainer")
	if forks(r) {
		rights = append(rights, right{authorizationv1.ResourceAttributes{
			Verb: "get", Group: chat.Group, Resource: "sessions", Subresource: "log", Name: is.ForkFrom.Session,
		}, "read the session to fork", "parley-viewer"})
	}
	return rights
}

// stamps starts from those already stored, whatever the client sent, and adds what this request asks.
func stamps(r sessionRequest, now *v1alpha1.Stamp, asItStands bool) v1alpha1.SessionStamps {
	was, is := &r.old.Spec, &r.new.Spec
	s := was.Stamps
	s.Create = cmp.Or(s.Create, now)
	if asItStands {
		return s // this spec asks nothing of the log that it takes
	}
	if !r.creates() && is.ReopenCount != was.ReopenCount {
		s.Reopen = now
	}
	if is.State == v1alpha1.StateActive {
		s.Close = nil
	} else if is.State != was.State {
		s.Close = now
	}
	if is.ExecutionActivated && !was.ExecutionActivated {
		s.Execution = now
	}
	return s
}

// checkChange asks the rules. Only reopening and execution need the log, so a session can be created
// and closed while Postgres is down.
func (v *reviewer) checkChange(ctx context.Context, r sessionRequest) error {
	change := conversation.Change{To: kube.SessionSpec(r.new, v.ReopenWindow)}
	if !r.creates() {
		change.From = kube.SessionSpec(r.old, v.ReopenWindow)
	}
	check := func(ctx context.Context) error {
		_, err := v.Engine.Check(ctx, kube.Ref(r.old), change)
		return err
	}
	if !change.NeedsLog() {
		if r := conversation.Try(&conversation.State{}, v.Engine.Now(), change).Refusal; r != nil || !change.Aborts() {
			return r.Err()
		}
		if err := advice(ctx, check); chat.ReasonOf(err) == chat.InvalidTransition {
			return err
		}
		return nil
	}
	if err := check(ctx); err != nil {
		return err
	}
	if r.old.Spec.Stamps.Close == nil || r.new.Spec.Stamps.Close != nil {
		return nil
	}
	if err := v.awaitRecorded(ctx, r.old); err != nil {
		return err
	}
	// A turn may have started before the close was recorded, and the session is then still closing.
	return check(ctx)
}

// awaitRecorded holds back a change that takes a close out of the spec until the log has that close.
// Otherwise the reconciler might see only the newer spec, and neither close nor reopen.
func (v *reviewer) awaitRecorded(ctx context.Context, s *v1alpha1.Session) error {
	_, err := v.Engine.Await(ctx, kube.Ref(s), func(state *conversation.State) bool {
		return kube.Specs{Session: s}.RecordedIn(state, v.Engine.Now())
	})
	if err != nil && ctx.Err() != nil {
		return chat.Refuse(chat.SessionNotReady, "the session's close is not on record yet; try again")
	}
	return err
}

// checkAdoption refuses a log that another Session has, that is another namespace's, or that was purged.
// It reports whether the log exists, where the spec would otherwise close it or activate execution.
func (v *reviewer) checkAdoption(ctx context.Context, s *v1alpha1.Session) (exists bool, _ error) {
	var holders v1alpha1.SessionList
	err := v.find.Live.List(ctx, &holders, client.InNamespace(s.Namespace), client.MatchingFields{kube.ByLog: s.Spec.LogID})
	if err != nil {
		return false, fmt.Errorf("looking for a Session with this logID: %w", err)
	}
	for _, holder := range holders.Items {
		if holder.Name != s.Name { // the API server itself refuses a name that is taken
			return false, chat.Refuse(chat.LogInUse, "the Session %s has this log; delete it first", holder.Name)
		}
	}
	look := func(ctx context.Context) error {
		if err := v.Binder.Bind(ctx, s.Namespace); err != nil {
			return err
		}
		state, err := v.Engine.State(ctx, kube.Ref(s))
		if errors.Is(err, eventlog.ErrOrphaned) { // as when a namespace is restored; the Session waits for adopt-logs
			exists = true
			return nil
		}
		exists = err == nil && state.Seq > 0
		return err
	}
	if s.Spec.State == v1alpha1.StateActive && !s.Spec.ExecutionActivated {
		return false, advice(ctx, look)
	}
	err = look(ctx)
	return exists, err
}

// forkSource pins the fork to the log that its reader was checked for, whatever later takes that name.
func (v *reviewer) forkSource(ctx context.Context, s *v1alpha1.Session) (logID string, err error) {
	from := s.Spec.ForkFrom
	if !isName(from.Session) {
		return "", nil
	}
	source, err := v.find.Session(ctx, s.Namespace, from.Session)
	if apierrors.IsNotFound(err) {
		return "", chat.Refuse(chat.Invalid, "forkFrom.session: there is no Session %q in this namespace", from.Session)
	}
	if err != nil {
		return "", fmt.Errorf("reading the Session to fork: %w", err)
	}
	return source.Spec.LogID, advice(ctx, func(ctx context.Context) error {
		_, err := v.Engine.StateAt(ctx, kube.Ref(source), from.Seq)
		return err
	})
}
