package notice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/internal/eventlog"
)

const (
	// workers is how many sessions' notices are under way at once.
	workers      = 64
	sendTimeout  = 10 * time.Second
	pollInterval = 500 * time.Millisecond
	// A session whose notice failed waits up to maxBackoff, and all share retriesPerSecond.
	maxBackoff       = 10 * time.Second
	retriesPerSecond = 100
)

var backlog = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "parley_notice_backlog",
	Help: "Closes and reopens that the lifecycle sink has yet to acknowledge. Only the leader reports it.",
})

// A Sender sends each notice at least once, and a session's next only once the last is acknowledged.
// One replica runs it at a time.
type Sender struct {
	store  *eventlog.Store
	sink   string
	client *http.Client
	// queued holds the logs that are in the work queue, being sent, or waiting to be tried again.
	queued sync.Map
	// complain keeps a sink that is down from filling the manager's log.
	complain rate.Sometimes
}

// NewSender makes a sender to the sink at an http or https URL.
func NewSender(store *eventlog.Store, sink string) (*Sender, error) {
	if u, err := url.Parse(sink); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--lifecycle-sink must be an http:// or https:// URL") // it may hold a password
	}
	return &Sender{store: store, sink: sink, complain: rate.Sometimes{Interval: maxBackoff}, client: &http.Client{
		Timeout: sendTimeout,
		// Following a redirect would turn the POST into a GET, whose 200 would lose the notice.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Start sends until ctx ends.
func (s *Sender) Start(ctx context.Context) error {
	defer s.client.CloseIdleConnections()
	defer backlog.Set(0) // it is the next leader's to report
	logs := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](pollInterval, maxBackoff),
		&workqueue.TypedBucketRateLimiter[string]{Limiter: rate.NewLimiter(retriesPerSecond, retriesPerSecond)}))
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { s.work(ctx, logs) })
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) { s.poll(ctx, logs) }, pollInterval)
	logs.ShutDown()
	running.Wait()
	return nil
}

// poll queues the logs that have new notices.
func (s *Sender) poll(ctx context.Context, logs workqueue.TypedRateLimitingInterface[string]) {
	backlogs, err := s.store.Backlogs(ctx)
	if err != nil {
		return // the store reports an outage
	}
	waiting := 0
	for _, b := range backlogs {
		waiting += b.Notices
		if _, known := s.queued.LoadOrStore(b.LogID, struct{}{}); !known {
			logs.Add(b.LogID)
		}
	}
	backlog.Set(float64(waiting))
}

func (s *Sender) work(ctx context.Context, logs workqueue.TypedRateLimitingInterface[string]) {
	for logID, over := logs.Get(); !over; logID, over = logs.Get() {
		err := s.sendAll(ctx, logID)
		if err == nil {
			logs.Forget(logID)
			s.queued.Delete(logID)
		} else {
			logs.AddRateLimited(logID)
		}
		logs.Done(logID)
		if err != nil && ctx.Err() == nil && !errors.Is(err, eventlog.ErrUnavailable) {
			s.complain.Do(func() {
				logr.FromContextOrDiscard(ctx).Error(err, "The lifecycle sink did not take a notice; it will be sent again")
			})
		}
	}
}

// sendAll sends a log's notices in order, up to the first that fails.
func (s *Sender) sendAll(ctx context.Context, logID string) error {
	for {
		n, err := s.store.NextNotice(ctx, logID)
		if n == nil {
			return err
		}
		if err := s.send(ctx, *n); err != nil {
			return fmt.Errorf("sending %s of %s/%s: %w", n.Event.Type, n.Namespace, n.Session, err)
		}
		if err := s.store.DeleteNotice(ctx, *n); err != nil {
			return err
		}
	}
}

func (s *Sender) send(ctx context.Context, n eventlog.Notice) error {
	e, err := cloudEvent(n)
	if err != nil {
		return err
	}
	request, err := cehttp.NewHTTPRequestFromEvent(ctx, s.sink, e)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a token
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the sink answered with status %d", response.StatusCode)
	}
	return nil
}
