package admission_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/v1alpha1"
)

var _ = Describe("in an outage", func() {
	var (
		s *v1alpha1.Session
		m *v1alpha1.Message
	)
	BeforeEach(func(ctx context.Context) {
		s = create(ctx, ana, session(v1alpha1.SessionSpec{}))
		create(ctx, ana, queue(s))
		m = create(ctx, ana, message(s))
		await(ctx, m, v1alpha1.MessageQueued)
	})

	It("of Postgres, takes requests but grants nothing that needs the log", func(ctx context.Context) {
		Expect(stack.Postgres.Stop(ctx)).To(Succeed())
		fresh := session(v1alpha1.SessionSpec{})
		sent := message(fresh)
		DeferCleanup(func(ctx context.Context) {
			Expect(stack.Postgres.Start(ctx)).To(Succeed())
			await(ctx, sent, v1alpha1.MessageQueued)
			await(ctx, s, v1alpha1.SessionClosed)
		})

		create(ctx, ana, queue(create(ctx, ana, fresh)))
		create(ctx, ana, sent)
		Expect(ana.change(ctx, s, "{state: Closed}")).To(Succeed())

		unavailable := And(MatchError(apierrors.IsServiceUnavailable, "IsServiceUnavailable"), MatchError(HaveSuffix("try again")))
		Expect(maintainer.change(ctx, s, "{state: Active, reopenCount: 1}")).To(unavailable)
		Expect(ana.Delete(ctx, m)).To(unavailable)
	})

	It("of Parley, fails closed but lets status and metadata be written", func(ctx context.Context) {
		Expect(stack.Replicas[0].Drain(ctx)).To(Succeed())
		DeferCleanup(stack.Replicas[0].Start)

		closed := MatchError(ContainSubstring("failed calling webhook"))
		Expect(ana.Create(ctx, session(v1alpha1.SessionSpec{}))).To(closed)
		Expect(ana.Create(ctx, message(s))).To(closed)
		Expect(ana.Create(ctx, queue(s))).To(closed)
		Expect(root.Create(ctx, backend("default"))).To(closed)
		Expect(ana.change(ctx, s, "{deletionPolicy: Purge}")).To(closed)
		Expect(bob.Delete(ctx, m)).To(closed)

		merge := func(patch string) client.Patch { return client.RawPatch(k8stypes.MergePatchType, []byte(patch)) }
		for _, object := range []client.Object{s, m} {
			Expect(root.Status().Patch(ctx, object, merge(`{"status": {"observedGeneration": 7}}`))).To(Succeed())
			Expect(root.Patch(ctx, object, merge(`{"metadata": {"finalizers": null, "labels": {"seen": "yes"}}}`))).To(Succeed())
		}
	})
})
