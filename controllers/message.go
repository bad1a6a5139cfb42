package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/kube"
)

// messageReconciler shows each Message its fate, and deletes those that have had their time or whose
// text is erased or purged. Getting a Message into the log is the AgentQueue reconciler's work.
type messageReconciler struct{ *leader }

func (r messageReconciler) setup(mgr manager.Manager) error {
	// There is nothing to say of a new Message until it has a receipt, which wakes it.
	finishedAtStart := predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return finished(e.Object.(*v1alpha1.Message)) }}
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.Message{}, builder.WithPredicates(finishedAtStart)).
		WatchesRawSource(&r.messages).
		WithOptions(workers[reconcile.Request](16)).
		Complete(r)
}

func (r messageReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	m, holder := &v1alpha1.Message{}, r.receipts.holder(req)
	if err := r.client.Get(ctx, req.NamespacedName, m, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		r.receipts.forget(req, holder)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if finished(m) {
		r.receipts.finish(m)
	}
	epoch := r.Engine.Epoch()
	receipt, known := r.receipts.receipt(m)
	if !known || m.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}

	a, err := r.account(ctx, m, receipt)
	err = cmp.Or(r.Engine.StillIn(epoch), err)
	expires := r.expiry(m)
	switch {
	case chat.ReasonOf(err) == chat.LogPurged && (finished(m) || m.Status.Seq > 0):
		return r.result(time.Time{}, r.delete(ctx, m)) // it holds a copy of what was purged
	case err != nil:
		return r.result(time.Time{}, err, r.reportObstacle(ctx, m, err))
	case a != nil && a.erased, !expires.IsZero() && r.Engine.Now().After(expires):
		return r.result(time.Time{}, r.delete(ctx, m))
	case a != nil:
		shown := m.DeepCopy()
		showMessage(shown, *a)
		err = r.status.write(ctx, m, shown)
	}
	return r.result(expires, err)
}

// account finds what became of a Message. It is nil if the status is final and still true.
func (r messageReconciler) account(ctx context.Context, m *v1alpha1.Message, receipt receipt) (*account, error) {
	receipt, err := r.findReceipt(ctx, m, receipt)
	if err != nil {
		return nil, err
	}
	if !receipt.settled() {
		if a, err := r.erasedAccount(ctx, m); a != nil || err != nil {
			return a, err
		}
		return nil, receipt.why
	}
	if err := r.Store.Available(); err != nil {
		return nil, err
	}
	ref := kube.TiedTo(m)
	if ref.LogID == "" {
		return nil, nil // the cache has yet to show it tied
	}
	state, err := r.Engine.Cached(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case finished(m) && m.Status.ObservedGeneration == m.Generation && m.Status.ObservedErasure == state.ErasedSeq:
		return nil, nil
	}

	a := &account{seq: receipt.seq, erasedSeq: state.ErasedSeq}
	switch fate, open := state.Fate(receipt.seq); {
	case receipt.refused:
		a.Fate = chat.Fate{Phase: chat.Refused, Reason: receipt.why.Reason, Message: receipt.why.Message}
		a.erased, err = r.senderErased(ctx, m)
	case state.ErasedSeq < receipt.seq && open && !finished(m): // after a rewind, its seq may be another's
		a.Fate = fate
	case state.ErasedSeq < receipt.seq && receipt.fate.Phase == chat.Answered:
		a.Fate = receipt.fate
	default:
		if err = r.readFate(ctx, ref, m, a); chat.ReasonOf(err) == chat.MessageNotFound {
			return r.erasedAccount(ctx, m) // a rewind took it from the log, and its status stands
		}
	}
	if err == nil && a.ReplySeq > 0 {
		a.reply, err = r.readText(ctx, ref, a.ReplySeq)
	}
	if err == nil && a.Phase == chat.Queued && state.Closed() {
		a.stranded, err = r.whyStranded(ctx, ref, state)
	}
	if err == nil && m.Spec.Cancelled && a.Phase != chat.Cancelled {
		a.uncancelled, err = r.whyUncancelled(ctx, ref, m, a)
	}
	return a, err
}

// erasedAccount is the account of a Message that the log lacks. It is nil unless its sender was erased.
func (r messageReconciler) erasedAccount(ctx context.Context, m *v1alpha1.Message) (*account, error) {
	if erased, err := r.senderErased(ctx, m); !erased {
		return nil, err
	}
	return &account{erased: true}, nil
}

// readFate fills in what only the log's events can say.
func (r messageReconciler) readFate(ctx context.Context, ref engine.Ref, m *v1alpha1.Message, a *account) error {
	entry, err := r.Engine.Message(ctx, ref, kube.Send(m))
	if err != nil {
		return err
	}
	if entry == nil {
		return conversation.NoSuchMessage(m.Name)
	}
	a.Fate, a.erased = *entry.Fate, entry.Payload.Erased
	return nil
}

func (r messageReconciler) readText(ctx context.Context, ref engine.Ref, seq int64) (string, error) {
	events, err := r.Engine.Texts(ctx, ref, seq)
	if err != nil {
		return "", err
	}
	return events[0].Text, nil
}

// senderErased reports whether everything by a Message's sender was erased since it arrived. It is
// for one that the log does not have, whose text is only in the object.
func (r messageReconciler) senderErased(ctx context.Context, m *v1alpha1.Message) (bool, error) {
	ref := kube.TiedTo(m)
	if err := r.Store.Available(); err != nil || ref.LogID == "" {
		return false, err
	}
	state, err := r.Engine.Cached(ctx, ref)
	if err != nil {
		return false, err
	}
	erasures, err := r.Engine.Erasures(ctx, ref, state, m.Spec.Stamp.At.Time)
	return conversation.SenderErased(kube.Send(m).Sender, erasures), err
}

// whyUncancelled asks the rules what stands against cancelling. It is nil if nothing does.
func (r messageReconciler) whyUncancelled(ctx context.Context, ref engine.Ref, m *v1alpha1.Message, a *account) (*chat.Refusal, error) {
	if a.Phase == chat.Refused {
		return chat.Refuse(chat.MessageNotPending, "it was refused, and so was never pending"), nil
	}
	_, err := r.Engine.Check(ctx, ref, conversation.Cancel{ID: m.Name, By: kube.Send(m).Sender})
	if refusal, refused := errors.AsType[*chat.Refusal](err); refused {
		return refusal, nil
	}
	return nil, err
}

// reportObstacle says why a Message waits. One that is in the log keeps the fate that it shows.
func (r messageReconciler) reportObstacle(ctx context.Context, m *v1alpha1.Message, err error) error {
	if finished(m) || transient(err) {
		return nil
	}
	shown, why := m.DeepCopy(), obstacle(err)
	if m.Status.Seq > 0 {
		messageConditions(shown).setReady(err)
	} else {
		showMessage(shown, account{Phase: waiting, Reason: why.Reason, Message: why.Message})
	}
	return r.status.write(ctx, m, shown)
}

// expiry is when a Message is to be deleted, or zero. One that a GitOps tool tracks stays, or the tool would make
// it again. So does a refused one, which would then be sent again.
func (r messageReconciler) expiry(m *v1alpha1.Message) time.Time {
	if r.MessageTTL == 0 || !finished(m) || m.Status.Phase == v1alpha1.MessageRefused || kube.Tracked(m) {
		return time.Time{}
	}
	// The condition's time is rounded down to the second.
	return meta.FindStatusCondition(m.Status.Conditions, v1alpha1.ConditionFinished).LastTransitionTime.Add(time.Second + r.MessageTTL)
}

func (r messageReconciler) delete(ctx context.Context, m *v1alpha1.Message) error {
	if err := r.client.Delete(ctx, m.DeepCopy(), client.Preconditions{UID: &m.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the Message: %w", err)
	}
	return nil
}
