package kafkatest

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Job is a healthy transactional producer on an ordinary client.
type Job struct {
	ID         string
	Topic      string
	Partitions []int32 // partition 0 if empty
	Timeout    time.Duration
	// Each transaction stays open for Open, writing every WriteEvery if that is set.
	Open, WriteEvery time.Duration
	AbortEvery       int
	// Stamp is the time that records carry; the zero value means now.
	Stamp time.Time
}

// Partitions are the numbers of a topic's first partitions.
func Partitions(count int) (numbers []int32) {
	for p := range int32(count) {
		numbers = append(numbers, p)
	}
	return numbers
}

// Load is traffic that runs until it is stopped or the test ends.
type Load struct {
	Rounds atomic.Int64 // that succeeded
	Stop   func()
}

// repeat runs round until the load is stopped. A round that has begun is then told to
// hurry through stopping, and has a few seconds to finish before ctx ends too.
func (s *Stage) repeat(round func(ctx, stopping context.Context) error) *Load {
	stopping, stop := context.WithCancel(s.t.Context())
	ctx, cancel := context.WithCancel(context.Background())
	context.AfterFunc(stopping, func() { time.AfterFunc(5*time.Second, cancel) })
	var running sync.WaitGroup
	load := &Load{Stop: func() { stop(); running.Wait() }}
	running.Go(func() {
		for stopping.Err() == nil {
			if err := round(ctx, stopping); err == nil {
				load.Rounds.Add(1)
			} else if stopping.Err() == nil {
				s.t.Log("load:", err)
				sleep(stopping, 100*time.Millisecond)
			}
		}
	})
	s.t.Cleanup(load.Stop)
	return load
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Run starts a job. Its rounds are transactions.
func (s *Stage) Run(job Job) *Load {
	var client *kgo.Client
	hangUp := func() {
		if client != nil {
			client.Close()
			client = nil
		}
	}
	s.t.Cleanup(hangUp)
	n := 0
	return s.repeat(func(ctx, stopping context.Context) (err error) {
		n++
		if client == nil {
			if client, err = s.newClient(kgo.TransactionalID(job.ID), kgo.TransactionTimeout(cmp.Or(job.Timeout, time.Minute))); err != nil {
				return err
			}
		}
		commit := job.AbortEvery == 0 || n%job.AbortEvery != 0
		if err = job.transact(ctx, stopping, client, commit); err != nil {
			hangUp()
		}
		return err
	})
}

func (job Job) transact(ctx, stopping context.Context, client *kgo.Client, commit bool) error {
	ctx, cancel := context.WithTimeout(ctx, job.Open+30*time.Second)
	defer cancel()
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	partitions := job.Partitions
	if len(partitions) == 0 {
		partitions = []int32{0}
	}
	for end, first := time.Now().Add(job.Open), true; first || time.Now().Before(end) && stopping.Err() == nil; first = false {
		var records []*kgo.Record
		for _, p := range partitions {
			records = append(records, &kgo.Record{Topic: job.Topic, Partition: p, Value: []byte("x"), Timestamp: job.Stamp})
		}
		if err := produce(ctx, client, records...); err != nil {
			return err
		}
		sleep(stopping, min(cmp.Or(job.WriteEvery, job.Open), time.Until(end)))
	}
	return client.EndTransaction(ctx, kgo.TransactionEndTry(commit))
}

// produce closes the client if ctx ends first, because nothing else gives up an idempotent write in flight.
func produce(ctx context.Context, client *kgo.Client, records ...*kgo.Record) error {
	defer context.AfterFunc(ctx, client.Close)()
	return client.ProduceSync(ctx, records...).FirstErr()
}

// RunPlain writes to partition 0 outside any transaction, with a rest between records.
func (s *Stage) RunPlain(topic string, rest time.Duration) *Load {
	client := s.Client()
	return s.repeat(func(ctx, stopping context.Context) error {
		defer sleep(stopping, rest)
		return produce(ctx, client, &kgo.Record{Topic: topic, Value: []byte("x")})
	})
}

// Consume runs a group member that commits after every poll. Its rounds are commits.
func (s *Stage) Consume(group, topic string, opts ...kgo.Opt) *Load {
	client := s.Client(append(opts, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(), kgo.FetchMaxWait(200*time.Millisecond))...)
	return s.repeat(func(ctx, stopping context.Context) error {
		if err := client.PollFetches(stopping).Err(); err != nil {
			return err
		}
		return client.CommitUncommittedOffsets(ctx)
	})
}

// ReadCommitted is the option for a consumer that waits for commits.
var ReadCommitted = kgo.FetchIsolationLevel(kgo.ReadCommitted())
