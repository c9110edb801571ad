package diagnosis

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/scripttest"
)

func (h *history) allTroubles() []func() {
	rarely := func(trouble func()) func() {
		return func() {
			if h.IntN(8) == 0 {
				trouble()
			}
		}
	}
	troubles := []func(){
		rarely(func() { h.Write(stranger+h.Int64N(3), h.IntN(historyPartitions)) }),         // a hang with no id
		rarely(func() { h.Write(h.Txns[h.anyID()].ProducerID, h.IntN(historyPartitions)) }), // a write that was never added
		rarely(func() { h.register(h.anyID()) }),
		rarely(func() { h.stuck[h.anyID()] = true }),
		func() { h.Rotate(h.anyPartition()) },
		func() { h.Rotate(h.anyPartition()); h.load() },
		func() { h.FallBehind(h.anyPartition(), h.Int32N(historyBrokers)) },
		func() { h.anyBroker().Unreachable = true },
		func() {
			keys := []kmsg.Key{kmsg.Metadata, kmsg.ListTransactions, kmsg.DescribeTransactions, kmsg.DescribeProducers}
			h.refusing[h.Int32N(historyBrokers)] = keys[h.IntN(len(keys))]
		},
		func() { // retention
			log := &h.Logs[h.IntN(historyPartitions)]
			log.Start = log.LSO() + (log.End-log.LSO())/2
		},
		rarely(func() { // once, for less than the proof's gap
			if h.ForgetsUntil.IsZero() {
				h.ForgetsUntil = time.Now().Add(900 * time.Millisecond)
			}
		}),
	}
	if h.Authorizer {
		troubles = append(troubles,
			func() { h.HiddenIDs[h.anyID()] = h.IntN(2) == 0 },
			func() { // ACLs do not change there and back within a collection.
				if time.Since(h.aclChangedAt) > 4*time.Second {
					b := h.anyBroker()
					b.HidesTopic, h.aclChangedAt = !b.HidesTopic, time.Now()
				}
			})
	}
	if h.ActsBeforeItShows { // With the troubles below too, no broker would know the truth.
		return append(troubles, func() {
			p := h.anyPartition()
			former := h.Leader(p)
			h.Rotate(p)
			h.FallBehind(p, former)
		})
	}
	return append(troubles,
		func() { h.anyBroker().Lagging = true },
		func() { h.anyBroker().SlowToResign = true },
		rarely(func() { h.CreateAgain(h.Int32N(historyBrokers)) }),
		func() { // A leader is cut off and replaced. Perhaps nobody else hears of it, and its successor is out of reach.
			p := h.anyPartition()
			h.Brokers[h.Leader(p)].Lagging = true
			alone := h.IntN(2) == 0
			for _, b := range h.Brokers {
				b.Lagging = b.Lagging || alone
			}
			h.Rotate(p)
			h.Brokers[h.Leader(p)].Unreachable = alone
			clear(h.Phases)
		},
		func() { // All come back, and a deposed leader may lead again.
			p := h.anyPartition()
			h.Brokers[h.Leader(p)].Lagging = false
			for id := range int32(historyBrokers) {
				h.Recover(id)
			}
			h.Rotate(p)
			clear(h.Phases)
		})
}

// refuses lets pings through, or the broker would be asked nothing else.
func (h *history) refuses(req scripttest.Request) bool {
	metadata, isMetadata := req.Request.(*kmsg.MetadataRequest)
	key, refusing := h.refusing[req.Broker]
	return refusing && req.Is(key) && (!isMetadata || len(metadata.Topics) > 1)
}

// dodgeListing moves a coordinator away just before its broker lists, and back before one of its next requests.
func (h *history) dodgeListing(req scripttest.Request) {
	p := scripttest.StatePartition(0)
	if h.dodged == known(req.Broker) && h.IntN(2) == 0 {
		for range historyBrokers {
			if h.Leader(p) != req.Broker {
				h.Rotate(p)
			}
		}
		h.Phases[0], h.dodged = scripttest.Coordinating, Maybe[int32]{}
		h.Publish()
	} else if req.Is(kmsg.ListTransactions) && h.Leader(p) == req.Broker {
		h.Rotate(p)
		h.dodged = known(req.Broker)
	}
}

// loadDuringInquiry has a coordinator miss each listing of open transactions, as if just elected, and load soon after.
// The listing by producer id may then fail, or find that it has moved on.
func (h *history) loadDuringInquiry(req scripttest.Request) error {
	listing, isListing := req.Request.(*kmsg.ListTransactionsRequest)
	switch p := scripttest.StatePartition(0); {
	case h.Leader(p) != req.Broker:
	case !isListing:
		if h.IntN(3) == 0 {
			h.Phases[0] = scripttest.Coordinating
		}
	case len(listing.ProducerIDFilters) == 0:
		h.Phases[0] = scripttest.Elected
	case h.IntN(3) == 0:
		return scripttest.ErrRefused
	case h.ActsBeforeItShows:
		h.Rotate(p)
	}
	return nil
}

// deposeWhenAsked replaces a leader just before it describes its producers, whose transactions then end.
func (h *history) deposeWhenAsked(req scripttest.Request) {
	p := partition(h.IntN(historyPartitions))
	if !req.Is(kmsg.DescribeProducers) || h.Leader(p) != req.Broker {
		return
	}
	if !h.ActsBeforeItShows {
		h.Brokers[req.Broker].Lagging, h.refusing[req.Broker] = true, kmsg.Metadata
	}
	h.Rotate(p)
	h.FallBehind(p, req.Broker)
	for n := range int64(historyIDs) {
		h.endUnlessStuck(idOf(n))
	}
}
