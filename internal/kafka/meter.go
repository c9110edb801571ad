package kafka

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// Meter counts requests and their bytes by API, before encryption. It is safe for concurrent use.
type Meter [kmsg.MaxKey + 1]struct{ requests, sent, received atomic.Uint64 }

func (m *Meter) sent(key int16, bytes int) {
	m[key].requests.Add(1)
	m[key].sent.Add(uint64(bytes))
}

func (m *Meter) received(key int16, bytes int) { m[key].received.Add(uint64(bytes)) }

// Totals has each API that was ever used.
func (m *Meter) Totals() (totals []snapshot.Traffic) {
	for key := range m {
		if count := &m[key]; count.requests.Load() > 0 {
			totals = append(totals, snapshot.Traffic{
				API: kmsg.Key(key).Name(), Requests: count.requests.Load(), SentBytes: count.sent.Load(), ReceivedBytes: count.received.Load(),
			})
		}
	}
	return totals
}
