package notice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/internal/eventlog"
)

const (
	// page is how many sessions' notices are under way at once.
	page        = 16
	sendTimeout = 10 * time.Second
	// The outbox is read every pollInterval, and less often, up to maxBackoff, while nothing gets through.
	pollInterval = 500 * time.Millisecond
	maxBackoff   = 10 * time.Second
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
	// after is where the next page starts. It goes round, so that notices which the sink keeps
	// refusing hold up only their own sessions.
	after string
}

// NewSender makes a sender to the sink at an http or https URL.
func NewSender(store *eventlog.Store, sink string) (*Sender, error) {
	if u, err := url.Parse(sink); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--lifecycle-sink must be an http:// or https:// URL") // it may hold a password
	}
	return &Sender{store: store, sink: sink, client: &http.Client{
		Timeout: sendTimeout,
		// Following a redirect would turn the POST into a GET, whose 200 would lose the notice.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Start sends until ctx ends.
func (s *Sender) Start(ctx context.Context) error {
	defer s.client.CloseIdleConnections()
	defer backlog.Set(0) // it is the next leader's to report
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		sent, err := s.sendPage(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, eventlog.ErrUnavailable) {
			logr.FromContextOrDiscard(ctx).Error(err, "The lifecycle sink did not take a notice; it will be sent again")
		}
		switch {
		case sent > 0:
			pause = 0
		case err != nil:
			pause = min(max(2*pause, pollInterval), maxBackoff)
		default:
			pause = pollInterval
		}
	}
}

// sendPage sends the oldest notice of the next few sessions. It returns how many were acknowledged,
// and the first failure.
func (s *Sender) sendPage(ctx context.Context) (int32, error) {
	waiting, err := s.store.CountNotices(ctx)
	if err != nil {
		return 0, err
	}
	if backlog.Set(float64(waiting)); waiting == 0 {
		return 0, nil
	}
	notices, err := s.store.Notices(ctx, s.after, page)
	if s.after = ""; len(notices) == page {
		s.after = notices[page-1].LogID
	}
	if err != nil {
		return 0, err
	}
	var sent atomic.Int32
	var all errgroup.Group
	for _, n := range notices {
		all.Go(func() error {
			if err := s.send(ctx, n); err != nil {
				return fmt.Errorf("sending %s of %s/%s: %w", n.Event.Type, n.Namespace, n.Session, err)
			}
			err := s.store.DeleteNotice(ctx, n)
			if err == nil {
				sent.Add(1)
			}
			return err
		})
	}
	err = all.Wait()
	return sent.Load(), err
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
