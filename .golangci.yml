version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - durationcheck
  - errname
  - errorlint
  - ginkgolinter
  - gocognit
  - gocritic
  - intrange
  - loggercheck
  - misspell
  - modernize
  - nilerr
  - noctx
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  - usetesting
  - wastedassign
  settings:
    depguard:
      rules:
        pure-rules:
          files: ["**/internal/conversation/*.go", "!$test"]
          deny:
          - {pkg: database/sql, desc: the rules do no I/O}
          - {pkg: github.com/jackc, desc: the rules do no I/O}
          - {pkg: net/http, desc: the rules do no I/O}
          - {pkg: os, desc: the rules do no I/O}
          - {pkg: k8s.io, desc: the rules know nothing of Kubernetes}
          - {pkg: sigs.k8s.io, desc: the rules know nothing of Kubernetes}
        real-servers:
          deny:
          - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: test against a real API server}
          - {pkg: k8s.io/client-go/kubernetes/fake, desc: test against a real API server}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
    # Ginkgo nests a whole suite in one function.
    - path: _test\.go
      linters: [gocognit, noctx, unparam]
    - path: _test\.go
      linters: [revive]
      text: dot-imports|context-as-argument

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [parley.dev/parley]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
