package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"parley.dev/parley/hack/localstack"
)

var rewindsMetric = regexp.MustCompile(`(?m)^parley_database_rewinds_total (\d+)$`)

// newScraper returns a client that may read the replicas' metrics.
func newScraper(ctx context.Context, stack *localstack.Stack) (*http.Client, error) {
	const account = "scraper"
	_, err := stack.Clientset.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		Name:     account,
		RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: "parley-metrics-reader"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account}},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	token, err := stack.Token(ctx, namespace, account)
	return &http.Client{Transport: transport.NewBearerAuthRoundTripper(token, stack.Transport())}, err
}

// rewindCounts has each replica's count of the database's rewinds.
func (r *rig) rewindCounts(ctx context.Context) ([]int, error) {
	counts := make([]int, len(r.stack.Replicas))
	for i, replica := range r.stack.Replicas {
		err := persist(ctx, func(ctx context.Context, _ int) (err error) {
			counts[i], err = r.rewindCount(ctx, replica)
			return err
		})
		if err != nil {
			return counts, fmt.Errorf("reading the metrics of %s: %w", replica.Name, err)
		}
	}
	return counts, nil
}

func (r *rig) rewindCount(ctx context.Context, replica *localstack.Replica) (int, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, replica.MetricsURL, nil)
	if err != nil {
		return 0, err
	}
	resp, err := r.scraper.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return 0, errors.New(resp.Status)
	}
	metrics, err := io.ReadAll(resp.Body)
	if found := rewindsMetric.FindSubmatch(metrics); found != nil {
		return strconv.Atoi(string(found[1]))
	}
	return 0, err
}

// awaitRewindCounted reports whether some replica's count of rewinds rises within noticeLimit.
func (r *rig) awaitRewindCounted(ctx context.Context, before []int) bool {
	ctx, cancel := context.WithTimeout(ctx, noticeLimit)
	defer cancel()
	err := persist(ctx, func(ctx context.Context, _ int) error {
		for i, replica := range r.stack.Replicas {
			if count, err := r.rewindCount(ctx, replica); err == nil && count > before[i] {
				return nil
			}
		}
		return errors.New("no count has risen")
	})
	return err == nil
}
