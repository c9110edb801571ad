package kafkatest

import (
	"context"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// ExhaustedProducer returns a producer at an epoch that cannot be raised, so the coordinator cannot abort
// what it writes next. Kafka 4.1.0 hands that epoch out when an abort arrives after a timeout at the last proper one.
// The producer uses transactions v2: Write adds the partition by itself.
func (s *Stage) ExhaustedProducer(id string, timeout time.Duration, topic string) *Producer {
	s.t.Helper()
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.Produce), 12) // Later ones name a topic by its id.
	v2 := *s
	v2.raw = s.Client(kgo.MaxVersions(versions))

	p := v2.Producer(id, timeout)
	for p.epoch < math.MaxInt16-1 {
		p = v2.Producer(id, timeout)
	}
	p.Write(topic, 0)
	p.AwaitState("CompleteAbort")

	abort := &kmsg.EndTxnRequest{TransactionalID: id, ProducerID: p.ProducerID, ProducerEpoch: p.epoch}
	s.retry(func(ctx context.Context) error {
		resp, err := abort.RequestWith(ctx, v2.raw)
		if err != nil {
			return err
		}
		p.ProducerID, p.epoch = resp.ProducerID, resp.ProducerEpoch
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	clear(p.sequences)
	return p
}
