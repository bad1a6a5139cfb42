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

	DescribeTable("reports a bad URL without its password", func(ctx context.Context, url, cause string) {
		err := errOf(startDeaf(url).State(ctx, newRef()))
		Expect(err).To(MatchError(eventlog.ErrUnavailable))
		Expect(err.Error()).To(And(ContainSubstring(cause), Not(ContainSubstring("hunter2"))))
	},
		Entry("malformed", "postgres://parley:hunter2@localhost:port/parley", "database URL is not like"),
		Entry("with a bare @", "postgres://parley:a@hunter2@db.invalid/parley", "%40"),
		Entry("with a bare /", "postgres://db.invalid:12/hunter2@db.invalid/parley", "%2F"),
		Entry("with a missing file", "postgres://parley:hunter2@db.invalid/parley?sslmode=verify-full&sslrootcert=none.crt", "none.crt"),
	)

	It("reports a database that has become read-only, and goes on once new connections can write", func(ctx context.Context) {
		url := must(server.NewDatabase(ctx))
		r, conn := start(url), connect(ctx, url)
		ref := r.session(ctx)
		alter := "ALTER DATABASE " + conn.Config().Database
		must(conn.Exec(ctx, alter+" SET default_transaction_read_only = on"))
		must(conn.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`))
		Eventually(func() error { return errOf(r.Send(ctx, ref, message("m", "hello"))) }).Should(MatchError(ContainSubstring("read-only")))
		Eventually(r.store.Available).Should(MatchError(eventlog.ErrUnavailable))

		must(conn.Exec(ctx, alter+" RESET default_transaction_read_only"))
		Eventually(r.store.Available).Should(Succeed())
		Eventually(func() error { return errOf(r.Send(ctx, ref, message("m", "hello"))) }).Should(Succeed())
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
