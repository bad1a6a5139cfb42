package main

import (
	"flag"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("flags", func() {
	parse := func(args ...string) (*options, error) {
		flags := flag.NewFlagSet("manager", flag.ContinueOnError)
		o := defineFlags(flags)
		Expect(flags.Parse(append([]string{"--namespace=parley-system", "--replica-name=one"}, args...))).To(Succeed())
		return o, o.check(flags.Args())
	}

	It("read a list as people type one", func() {
		o, err := parse("--watch-namespaces=a, b,", "--watch-namespaces=c")
		Expect(err).NotTo(HaveOccurred())
		Expect(o.watchNamespaces).To(Equal([]string{"a", "b", "c"}))
	})

	DescribeTable("name what is wrong", func(arg, why string) {
		_, err := parse(arg)
		Expect(err).To(MatchError(ContainSubstring(why)))
	},
		Entry("no namespace", "--namespace=", "POD_NAMESPACE"),
		Entry("a negative duration", "--retention=-1h", "cannot be negative"),
		Entry("a pattern for a namespace", "--watch-namespaces=a,*", `"*" is not one`),
		Entry("a proxy with no scheme", "--egress-proxy=ana:secret@proxy.invalid:3128", "must be an http:// or https:// URL"),
		Entry("exceptions to no proxy", "--egress-direct=corp.example", "without --egress-proxy"),
		Entry("an argument", "serve", "only flags"),
	)
})
