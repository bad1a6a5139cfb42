package admission_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

var _ = Describe("an AgentQueue", func() {
	It("is its agent's only one in a session", func(ctx context.Context) {
		s := session(v1alpha1.SessionSpec{}) // which need not exist yet
		first, second := create(ctx, ana, queue(s)), queue(s)
		Eventually(current(ctx, first)).Should(HaveField("Status.ObservedGeneration", first.Generation))
		Expect(bob.Create(ctx, second)).To(And(beRefused(chat.DuplicateQueue), MatchError(ContainSubstring(first.Name))))

		again := queue(s)
		again.Name = first.Name
		Expect(bob.Create(ctx, again)).To(MatchError(apierrors.IsAlreadyExists, "IsAlreadyExists"))

		Expect(maintainer.Delete(ctx, first)).To(Succeed())
		Expect(bob.Create(ctx, second)).To(Succeed())
	})

	It("is owned by its Session from the start, even if it was saved with an earlier one", func(ctx context.Context) {
		s := create(ctx, ana, session(v1alpha1.SessionSpec{}))
		await(ctx, s, v1alpha1.SessionActive)
		owners := create(ctx, ana, queue(s)).OwnerReferences
		Expect(owners).To(ConsistOf(HaveField("UID", s.UID)))

		restored := queue(s)
		restored.Spec.Agent, restored.OwnerReferences = "architect", owners
		restored.OwnerReferences[0].UID = "earlier"
		Expect(create(ctx, maintainer, restored).OwnerReferences).To(ConsistOf(HaveField("UID", s.UID)))

		early := queue(session(v1alpha1.SessionSpec{}))
		early.OwnerReferences = []metav1.OwnerReference{{APIVersion: owners[0].APIVersion, Kind: "Session", Name: early.Spec.Session, UID: "earlier"}}
		Expect(create(ctx, maintainer, early).OwnerReferences).To(BeEmpty())
	})
})

var _ = Describe("an AgentBackend", Ordered, func() {
	BeforeAll(func(ctx context.Context) {
		Expect(root.Kubectl(ctx, "create", "clusterrole", "one-secret", "--verb=get", "--resource=secrets", "--resource-name=mine")).
			Error().NotTo(HaveOccurred())
		Expect(stack.Grant(ctx, admin.Name, namespace, "one-secret")).To(Succeed())
	})

	DescribeTable("names only a Secret that its writer may get", func(ctx context.Context, spec string) {
		Eventually(func() error { return admin.Create(ctx, manifest("AgentBackend", fmt.Sprintf(spec, "mine"))) }).Should(Succeed())
		Expect(admin.Create(ctx, manifest("AgentBackend", fmt.Sprintf(spec, "theirs")))).To(takeTheVerb("get"))
	},
		Entry("webhook", `{webhook: {url: "http://a.invalid", signingSecretRef: {name: %s, key: k}}}`),
		Entry("openAI", `{openAI: {baseURL: "http://a.invalid", model: m, apiKeySecretRef: {name: %s, key: k}}}`),
		Entry("anthropic", `{anthropic: {baseURL: "http://a.invalid", model: m, apiKeySecretRef: {name: %s, key: k}}}`),
		Entry("a header", `{openAI: {baseURL: "http://a.invalid", model: m, apiKeySecretRef: {name: mine, key: k},
  headers: [{name: a, value: b}, {name: c, secretRef: {name: %s, key: k}}]}}`),
		Entry("a2a", `{a2a: {url: "http://a.invalid", tokenSecretRef: {name: %s, key: k}}}`),
	)

	It("cannot be pointed elsewhere by someone who may not get its Secret", func(ctx context.Context) {
		theirs := create(ctx, root, manifest("AgentBackend", `{a2a: {url: "http://a.invalid", tokenSecretRef: {name: theirs, key: k}}}`))
		Expect(admin.change(ctx, theirs, `{a2a: {url: "http://b.invalid"}}`)).To(takeTheVerb("get"))
	})
})
