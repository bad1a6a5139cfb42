package chatapi

import (
	"net/http"
	"reflect"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/service"
)

// withClaim is the operation by which a worker waits for a turn. A draining replica sends it away
// with none, and its next claim goes to another.
func withClaim() operation {
	return operation{
		Permission: service.Claim.Permission, body: reflect.TypeFor[chat.ClaimRequest](), answer: reflect.TypeFor[chat.Prompt](), status: http.StatusOK,
		serve: func(q *request) (any, error) {
			turn, err := q.do(service.Claim, func(q *request) (claim service.ClaimQuery, _ error) {
				if claim.Leave = q.draining.Done(); q.draining.Err() != nil {
					return claim, errDraining
				}
				err := q.readBody(maxSmallBody, &claim.ClaimRequest)
				return claim, err
			})
			if turn == nil && err == nil {
				q.begin(http.StatusNoContent, nil)
				q.rest = func() {}
			}
			return turn, err
		},
	}
}
