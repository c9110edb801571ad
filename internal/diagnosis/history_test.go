package diagnosis

import (
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/scripttest"
	"kafka_txn_exporter/internal/snapshot"
)

// history is a seeded run of traffic and trouble, which goes on between any two requests.
type history struct {
	*world
	*rand.Rand
	seed uint64

	troubles       []func()
	troubleOneIn   int
	liveSince      map[openTransaction]time.Time // since when its coordinator has covered it
	stuck          map[string]bool               // ids that stay in a Prepare state
	lastProducerID int64
	aclChangedAt   time.Time
	refusing       map[int32]kmsg.Key // the brokers that fail one kind of request
	awayFrom       map[int]int32      // the state partitions that dodge a listing, and the broker that each has left
}

type openTransaction struct {
	partition         int32
	producerID, start int64
}

const historyBrokers, historyPartitions, historyStatePartitions, historyIDs = 4, 2, 2, 3

func newHistory(seed uint64) *history {
	random := rand.New(rand.NewPCG(seed, 0))
	h := &history{
		world: &world{Cluster: scripttest.New(historyBrokers, 2+random.IntN(2), historyPartitions, historyStatePartitions)},
		Rand:  random, seed: seed, troubleOneIn: 2 << random.IntN(5), liveSince: map[openTransaction]time.Time{}, stuck: map[string]bool{},
		refusing: map[int32]kmsg.Key{}, awayFrom: map[int]int32{},
	}
	h.Authorizer, h.NoStateLog, h.ActsBeforeItShows = h.IntN(3) == 0, h.IntN(20) == 0, h.IntN(4) == 0
	h.Brokers[0].Skew = []time.Duration{0, 10 * time.Minute, -10 * time.Minute}[h.IntN(3)]
	for n := range int64(historyIDs) {
		h.register(idOf(n))
	}
	// Each history has only some kinds of trouble, so that those get deep.
	for _, trouble := range h.allTroubles() {
		if h.IntN(2) == 0 {
			h.troubles = append(h.troubles, trouble)
		}
	}
	h.troubles = append(h.troubles, h.recover, h.load)

	// Each broker has latencies of its own, so that the order of requests follows from the seed.
	var latencies [historyBrokers]*rand.Rand
	for n := range latencies {
		latencies[n] = rand.New(rand.NewPCG(seed, uint64(n+1)))
	}
	h.Latency = func(req scripttest.Request) time.Duration {
		if latencies[req.Broker].IntN(300) == 0 {
			return time.Minute
		}
		return time.Duration(1 + latencies[req.Broker].Int64N(int64(10*time.Millisecond)))
	}
	failOneIn, dodging := 8<<h.IntN(6), h.IntN(6) == 0
	h.BeforeRequest = func(req scripttest.Request) error {
		if h.act(); dodging {
			h.dodgeListing(req)
		}
		if key, refusing := h.refusing[req.Broker]; refusing && req.Is(key) || h.IntN(failOneIn) == 0 {
			return scripttest.ErrRefused
		}
		return nil
	}
	h.restart()
	return h
}

// dodgeListing moves coordinators away just before their broker lists, and back before one of its next requests.
func (h *history) dodgeListing(req scripttest.Request) {
	for n := range historyStatePartitions {
		p := scripttest.StatePartition(n)
		if from, away := h.awayFrom[n]; away && from == req.Broker && h.IntN(3) > 0 {
			for range historyBrokers {
				if h.Leader(p) != from {
					h.Rotate(p)
				}
			}
			h.Phases[n] = scripttest.Coordinating
			delete(h.awayFrom, n)
		} else if req.Is(kmsg.ListTransactions) && h.Leader(p) == req.Broker {
			h.Rotate(p)
			h.awayFrom[n] = req.Broker
		}
	}
}

func (h *history) pause() time.Duration {
	return time.Duration(h.IntN([]int{100, 1500, 8000}[h.IntN(3)])) * time.Millisecond
}

func (h *history) act() {
	if h.IntN(h.troubleOneIn) == 0 {
		h.troubles[h.IntN(len(h.troubles))]()
		if id := h.anyID(); !h.stuck[id] && h.IntN(3) == 0 { // Whoever was left behind misses this.
			h.End(id, true)
		}
	}
	id, p := h.anyID(), h.IntN(historyPartitions)
	switch h.IntN(24) {
	case 0, 1, 2:
		if start, ok := h.Open(id, p); ok {
			key := openTransaction{int32(p), h.Txns[id].ProducerID, start}
			if _, live := h.liveSince[key]; !live {
				h.liveSince[key] = time.Now()
			}
		}
	case 3:
		if !h.stuck[id] || !h.Txns[id].State.Completing() {
			h.Step(id, h.IntN(4) > 0)
		}
	case 4:
		if !h.stuck[id] {
			h.End(id, true)
		}
	case 5:
		h.Logs[p].End++
	}
}

func (h *history) anyID() string { return idOf(h.Int64N(historyIDs)) }

func (h *history) anyBroker() *scripttest.Broker { return h.Brokers[h.IntN(historyBrokers)] }

func (h *history) anyPartition() snapshot.Partition {
	if h.IntN(2) == 0 {
		return partition(h.IntN(historyPartitions))
	}
	return scripttest.StatePartition(h.IntN(historyStatePartitions))
}

func (h *history) register(id string) {
	h.lastProducerID++
	h.Register(id, h.lastProducerID, time.Minute)
}

func (h *history) recover() {
	broker := h.Int32N(historyBrokers)
	h.Recover(broker)
	delete(h.refusing, broker)
}

func (h *history) load() {
	n := h.IntN(historyStatePartitions)
	h.Phases[n] = max(h.Phases[n]-1-scripttest.Phase(h.IntN(2)), scripttest.Coordinating)
}

func (h *history) calmDown() {
	h.Latency, h.BeforeRequest = nil, nil
	clear(h.Phases)
	for _, b := range h.Brokers {
		b.Lagging, b.HidesTopic = false, false
	}
	for id := range int32(historyBrokers) {
		h.Recover(id)
	}
}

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
