package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// Conn reaches one address. It is a *kafka.Broker, or in tests a scripted one.
type Conn interface {
	Request(context.Context, kmsg.Request) (kmsg.Response, error)
	Version(key int16) (version int16, served bool)
	Throttle() time.Duration
	Close()
}

// Dialer makes a Conn that refuses any other cluster than clusterID, unless that is empty.
type Dialer func(addr, clusterID string, meter *kafka.Meter) Conn

// Reconnecting backs off to just under the shipped scrape interval, so that recovery costs no scrape.
const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 4 * time.Second
)

// broker is a member of the cluster, or a configured server. One goroutine at a time uses it.
type broker struct {
	Conn
	id     int32 // NoBroker for a configured server
	addr   string
	budget *timeBudget

	down      error // why it is not asked again in this collection
	backoff   time.Duration
	retryAt   time.Time
	clusterID string // as of the last ping
	roundTrip time.Duration

	refusesLEO bool
	listing    listingPace
	authorizer authorizerCheck
}

// noReply marks a request that failed as a whole.
type noReply struct{ error }

func (e noReply) Unwrap() error { return e.error }

// ask sends a request within the broker's part of the time.
func ask[Response kmsg.Response](ctx context.Context, b *broker, req kmsg.Request) (resp Response, err error) {
	if b.down != nil {
		return resp, errBrokerDown
	}
	start := time.Now()
	ctx, cancel := context.WithDeadline(ctx, b.budget.deadline(ctx, b))
	defer cancel()
	reply, err := b.Request(ctx, req)
	b.budget.spend(b, time.Since(start))
	if err != nil {
		return resp, noReply{err}
	}
	return reply.(Response), nil
}

// downIfSilent is for the reads that every healthy broker answers quickly. It passes other errors on.
func (b *broker) downIfSilent(err error) error {
	if errors.As(err, new(noReply)) && !errors.Is(err, kafka.ErrUnsupported) {
		b.down = err
		return errBrokerDown
	}
	return err
}

// ping finds out who answers, so that a silent broker costs one short wait and not one per step.
// It returns their metadata of some topics, or nil for each that does not answer.
func ping(ctx context.Context, brokers []*broker, topics ...string) []*kmsg.MetadataResponse {
	ctx, cancel := context.WithTimeout(ctx, remaining(ctx)/4)
	defer cancel()
	replies, _ := fromEach(brokers, func(b *broker) (*kmsg.MetadataResponse, error) { return b.ping(ctx, topics), nil })
	return replies
}

func (b *broker) ping(ctx context.Context, topics []string) *kmsg.MetadataResponse {
	start := time.Now()
	if start.Before(b.retryAt) {
		return nil
	}
	throttle := b.Throttle()
	reply, err := b.Request(ctx, kafka.MetadataOf(topics...))
	if err == nil {
		resp := reply.(*kmsg.MetadataResponse)
		b.down, b.backoff, b.clusterID, b.roundTrip = nil, 0, kafka.ClusterID(resp), time.Since(start)-throttle
		return resp
	}
	kind := "advertised"
	if b.id == snapshot.NoBroker {
		kind = "bootstrap"
	}
	b.down = fmt.Errorf("%s address %s: %w", kind, b.addr, err)
	b.authorizer = authorizerCheck{} // It may come back with other settings.
	// A wait that ran out does not back off: the next scraper may have more time.
	if !timedOut(err) {
		b.backoff = min(max(2*b.backoff, firstBackoff), maxBackoff)
		b.retryAt = start.Add(b.backoff)
	}
	return nil
}

func timedOut(err error) bool {
	return errors.Is(err, kafka.ErrNoAnswer) || errors.Is(err, kafka.ErrThrottled)
}

func answering(brokers []*broker) []*broker {
	return slices.DeleteFunc(slices.Clone(brokers), func(b *broker) bool { return b.down != nil })
}

func whyDown(brokers []*broker) error {
	var errs []error
	for _, b := range brokers {
		errs = append(errs, b.blame(b.down))
	}
	return errors.Join(errs...)
}
