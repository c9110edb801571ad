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
	hungBefore     map[openTransaction]bool      // it was a true hang until its producer added the partition
	stuck          map[string]bool               // ids that stay in a Prepare state
	lastProducerID int64
	aclChangedAt   time.Time
	refusing       map[int32]kmsg.Key // the brokers that fail one kind of request
	dodged         Maybe[int32]       // the broker that a coordinator has left for a moment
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
		hungBefore: map[openTransaction]bool{}, refusing: map[int32]kmsg.Key{},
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
	// Some trouble only tells if it strikes at one very request.
	failOneIn, ambush := 8<<h.IntN(6), h.IntN(6)
	h.BeforeRequest = func(req scripttest.Request) error {
		switch h.act(); ambush {
		case 0:
			h.dodgeListing(req)
		case 1:
			h.deposeWhenAsked(req)
		case 2:
			if err := h.loadDuringInquiry(req); err != nil {
				return err
			}
		}
		if h.refuses(req) || h.IntN(failOneIn) == 0 {
			return scripttest.ErrRefused
		}
		return nil
	}
	h.restart()
	return h
}

func (h *history) endUnlessStuck(id string) {
	if !h.stuck[id] {
		h.End(id, true)
	}
}

func (h *history) pause() time.Duration {
	return time.Duration(h.IntN([]int{100, 1500, 8000}[h.IntN(3)])) * time.Millisecond
}

func (h *history) act() {
	if h.IntN(h.troubleOneIn) == 0 {
		h.troubles[h.IntN(len(h.troubles))]()
		if h.IntN(3) == 0 { // Whoever was left behind misses this.
			h.endUnlessStuck(h.anyID())
		}
	}
	id, p := h.anyID(), h.IntN(historyPartitions)
	switch h.IntN(24) {
	case 0, 1, 2:
		if start, ok := h.Open(id, p); ok {
			key := openTransaction{int32(p), h.Txns[id].ProducerID, start}
			if _, live := h.liveSince[key]; !live {
				h.liveSince[key], h.hungBefore[key] = time.Now(), start < h.Logs[p].End-1
			}
		}
	case 3:
		if !h.stuck[id] || !h.Txns[id].State.Completing() {
			h.Step(id, h.IntN(4) > 0)
		}
	case 4:
		h.endUnlessStuck(id)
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
