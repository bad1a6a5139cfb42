package admission

import (
	"context"

	"parley.dev/parley/api/v1alpha1"
)

// backend keeps a writer from having Parley send a Secret that they could not read themselves.
// Any change to the spec is checked, since a new URL takes the old Secret to a new place.
func (v *reviewer) backend(ctx context.Context, r request[v1alpha1.AgentBackend]) (patch, error) {
	checked := map[string]bool{}
	for _, secret := range r.new.Spec.SecretRefs() {
		if checked[secret.Name] {
			continue
		}
		checked[secret.Name] = true
		if err := v.require(ctx, r.Request, right{
			Verb: "get", Resource: "secrets", Name: secret.Name,
			to: "write an AgentBackend that uses the Secret " + secret.Name,
		}); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
