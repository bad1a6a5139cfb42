package servingcert

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// yieldingManager gives cert-controller a client for which losing to another writer is no failure.
// Every replica races to issue and inject the certificate, and each watches all that it writes, so
// the winner's write has the loser look again.
type yieldingManager struct{ ctrl.Manager }

func (m yieldingManager) GetClient() client.Client { return yieldingClient{m.Manager.GetClient()} }

type yieldingClient struct{ client.Client }

func (c yieldingClient) Update(ctx context.Context, o client.Object, options ...client.UpdateOption) error {
	if err := c.Client.Update(ctx, o, options...); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}
