package engine_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/internal/eventlog"
)

var _ = Describe("Starting", func() {
	It("migrates once when replicas start together", func(ctx context.Context) {
		url := must(server.NewDatabase(ctx))
		for _, r := range []replica{startDeaf(url), startDeaf(url), startDeaf(url), startDeaf(url)} {
			Expect(r.log(ctx, r.session(ctx))).To(HaveLen(3))
		}
	})

	It("refuses a newer schema, and says so", func(ctx context.Context) {
		url := must(server.NewDatabase(ctx))
		ref := startDeaf(url).session(ctx)
		must(connect(ctx, url).Exec(ctx, `INSERT INTO parley.migrations (version_id, is_applied) VALUES (9999, true)`))
		Expect(errOf(startDeaf(url).State(ctx, ref))).To(And(
			MatchError(eventlog.ErrNewerSchema), MatchError(ContainSubstring("version 9999"))))
	})

	It("reports a malformed URL without its password", func(ctx context.Context) {
		err := errOf(startDeaf("postgres://parley:hunter2@localhost:port/parley").State(ctx, newRef()))
		Expect(err).To(MatchError(eventlog.ErrUnavailable))
		Expect(err.Error()).To(And(ContainSubstring("database URL"), Not(ContainSubstring("hunter2"))))
	})

	It("reports an outage, and goes on after it", func(ctx context.Context) {
		r := start(must(server.NewDatabase(ctx)))
		ref := r.session(ctx)
		Expect(server.Crash(ctx)).To(Succeed())
		Eventually(r.store.Available).Should(MatchError(eventlog.ErrUnavailable))
		Expect(errOf(r.Send(ctx, ref, message("m", "hello")))).To(MatchError(eventlog.ErrUnavailable))

		Expect(server.Start(ctx)).To(Succeed())
		Eventually(r.store.Available).Should(Succeed())
		Eventually(func() error { return errOf(r.Send(ctx, ref, message("m", "hello"))) }).Should(Succeed())
		Expect(r.log(ctx, ref)).To(HaveLen(5))
	})
})
