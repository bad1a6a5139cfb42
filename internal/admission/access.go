package admission

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// A right is something that a request takes beyond its own verb.
type right struct {
	authorizationv1.ResourceAttributes
	// to completes "... may not", and role is the shipped role that has the right, if one does.
	to, role string
}

// require asks the API server whether the requester has a right in the request's namespace.
// The answer is not cached, so a role that was taken away stops counting at once.
func (v *reviewer) require(ctx context.Context, r admission.Request, need right) error {
	need.Namespace = r.Namespace
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: &need.ResourceAttributes,
		User:               r.UserInfo.Username,
		UID:                r.UserInfo.UID,
		Groups:             r.UserInfo.Groups,
		Extra:              map[string]authorizationv1.ExtraValue{},
	}}
	for key, values := range r.UserInfo.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := v.client.Create(ctx, review); err != nil {
		return fmt.Errorf("asking whether %s may %s: %w", r.UserInfo.Username, need.to, err)
	}
	if review.Status.Allowed {
		return nil
	}
	return forbidden(fmt.Sprintf("forbidden: %s may not %s; that takes %s", r.UserInfo.Username, need.to, need.describe()))
}

func (r right) describe() string {
	text := fmt.Sprintf("the verb %q on %s", r.Verb, r.Resource)
	if r.Subresource != "" {
		text += "/" + r.Subresource
	}
	if r.role != "" {
		text += ", which " + r.role + " has"
	}
	return text
}
