package model

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
)

// Optional holds the parameters that Parley adds to a request and can do without, and learns which
// of them a server refuses.
type Optional struct {
	Names   []string
	refused atomic.Pointer[[]string]
}

// Send makes a call, and repeats it without each parameter that a refusal names. That is remembered
// only once such a repeat has been answered, since a refusal may name a parameter for another reason.
// The error is classified.
func (o *Optional) Send(x *exchange.Exchange, call func(without []string) error) error {
	var without []string
	if known := o.refused.Load(); known != nil {
		without = *known
	}
	for repeated := false; ; repeated = true {
		err := call(without)
		if repeated && (err == nil || x.Started()) {
			o.refused.Store(&without)
		}
		status, answered := errors.AsType[*egress.StatusError](err)
		// A full window is often explained with the limit on the reply. A server that ignores that
		// limit's newer name would take the repeat, and never be given a limit again.
		if err = classify(err, x.Started()); !answered || !errors.Is(err, exchange.ErrRefused) {
			return err
		}
		named := slices.DeleteFunc(slices.Clone(o.Names), func(name string) bool {
			return slices.Contains(without, name) || !strings.Contains(status.Body, name)
		})
		if len(named) == 0 {
			return err
		}
		without = slices.Concat(without, named)
	}
}
