// Package scripttest is a Kafka cluster in memory, for tests under testing/synctest. A test can act between
// any two requests, and can make each broker as wrong as a real one was seen or read to be.
package scripttest

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Topic is the one topic besides the state log.
const Topic = "t"

// Partition names a partition of Topic.
func Partition(n int) snapshot.Partition { return snapshot.Partition{Topic: Topic, Number: int32(n)} }

// StatePartition names a partition of the state log.
func StatePartition(n int) snapshot.Partition {
	return snapshot.Partition{Topic: snapshot.StateTopic, Number: int32(n)}
}

// Cluster may be changed between collections, and by BeforeRequest.
type Cluster struct {
	ID      string
	Brokers []*Broker
	Logs    []Log                  // of Topic, as their true leaders have them
	Txns    map[string]Transaction // as their true coordinators have them
	Phases  []Phase                // of the coordinator of each partition of the state log

	// Version1: a producer's own commit or abort leaves its epoch as it is.
	Version1        bool
	Authorizer      bool
	HiddenIDs       map[string]bool
	ProducersHidden bool // there is no Read on Topic
	// NoStateLog: the metadata has none, and listings are empty.
	NoStateLog bool
	// ActsBeforeItShows: the brokers' metadata is one election behind what they do, as it can be under ZooKeeper.
	ActsBeforeItShows bool
	// Until ForgetsUntil, the coordinators describe every transaction as ended.
	ForgetsUntil time.Time
	// MaxTimeout is transaction.max.timeout.ms.
	MaxTimeout time.Duration

	// Latency and BeforeRequest may be nil. An error from BeforeRequest fails the request.
	Latency       func(Request) time.Duration
	BeforeRequest func(Request) error

	mu    sync.Mutex
	truth metadata
}

// Phase is how far the leader of a state partition has got in becoming its coordinator.
type Phase int

// While Elected, its listings lack the partition's ids with no error.
const (
	Coordinating Phase = iota
	Loading
	Elected
)

// Broker is one broker's own idea of the cluster.
type Broker struct {
	Unreachable bool // from the exporter
	// Lagging: it hears nothing from the controller, so not that it was deposed either.
	Lagging bool
	// SlowToResign: it goes on answering for the ids of a state partition that it has lost.
	SlowToResign bool
	HidesTopic   bool // Describe on Topic is denied here
	Skew         time.Duration

	acts, shows metadata
	staleLogs   map[int32]Log                    // of the partitions for which it is out of sync
	staleTxns   map[int32]map[string]Transaction // of the state partitions that it has yet to resign
}

// metadata is never changed, only replaced.
type metadata struct {
	topicID    byte
	placements map[snapshot.Partition]placement
}

type placement struct {
	leader, epoch    int32
	replicas, inSync []int32
}

// New gives each partition its replicas on neighbouring brokers. Those of the state log begin at broker 0.
func New(brokers, replicas, partitions, statePartitions int) *Cluster {
	c := &Cluster{
		ID: "scripted", Logs: make([]Log, partitions), Txns: map[string]Transaction{}, Phases: make([]Phase, statePartitions),
		HiddenIDs: map[string]bool{}, MaxTimeout: 15 * time.Minute, truth: metadata{1, map[snapshot.Partition]placement{}},
	}
	for range brokers {
		c.Brokers = append(c.Brokers, &Broker{staleLogs: map[int32]Log{}, staleTxns: map[int32]map[string]Transaction{}})
	}
	place := func(p snapshot.Partition, first int) {
		var on []int32
		for n := range replicas {
			on = append(on, int32((first+n)%brokers))
		}
		c.truth.placements[p] = placement{leader: on[0], replicas: on, inSync: on}
	}
	for n := range partitions {
		place(Partition(n), n+1)
	}
	for n := range statePartitions {
		place(StatePartition(n), n)
	}
	c.Publish()
	return c
}

// Addr is the address of a broker.
func Addr(broker int) string { return fmt.Sprint("broker:", broker) }

// Leader is the true leader of a partition.
func (c *Cluster) Leader(p snapshot.Partition) int32 { return c.truth.placements[p].leader }

// Publish tells the truth to each broker that is not lagging.
func (c *Cluster) Publish() {
	for _, b := range c.Brokers {
		if !b.Lagging {
			b.hear(c.truth)
		}
	}
}

func (b *Broker) hear(truth metadata) {
	if b.acts.topicID != truth.topicID {
		clear(b.staleLogs)
	}
	b.acts, b.shows = truth, truth
}

func (c *Cluster) place(p snapshot.Partition, to placement) {
	c.truth.placements = maps.Clone(c.truth.placements)
	c.truth.placements[p] = to
}

// Rotate hands a partition to its next in-sync replica, if it has another. A leader that lags stays behind with what it had.
func (c *Cluster) Rotate(p snapshot.Partition) {
	before, was := c.truth, c.truth.placements[p]
	next := was.inSync[(slices.Index(was.inSync, was.leader)+1)%len(was.inSync)]
	if next == was.leader {
		return
	}
	c.place(p, placement{next, was.epoch + 1, was.replicas, was.inSync})
	former, successor := c.Brokers[was.leader], c.Brokers[next]
	if former.Lagging {
		c.FallBehind(p, was.leader)
	}
	if p.Topic == snapshot.StateTopic {
		if (former.Lagging || former.SlowToResign) && c.Phases[p.Number] == Coordinating {
			former.staleTxns[p.Number] = maps.Clone(c.Txns)
		}
		delete(successor.staleTxns, p.Number)
		c.Phases[p.Number] = Elected
	}
	successor.hear(c.truth)
	c.Publish()
	if c.ActsBeforeItShows {
		for _, b := range c.Brokers {
			b.shows = before
		}
	}
}

// FallBehind takes a follower out of the in-sync set. Its copy of the log stands still.
func (c *Cluster) FallBehind(p snapshot.Partition, broker int32) {
	now := c.truth.placements[p]
	if broker == now.leader || !slices.Contains(now.inSync, broker) {
		return
	}
	now.inSync = slices.DeleteFunc(slices.Clone(now.inSync), func(id int32) bool { return id == broker })
	if c.place(p, now); p.Topic == Topic {
		c.Brokers[broker].staleLogs[p.Number] = c.Logs[p.Number]
	}
}

// Recover brings a broker up to date, and back into the in-sync sets of the leaders that hear the controller.
func (c *Cluster) Recover(broker int32) {
	b := c.Brokers[broker]
	b.Unreachable, b.Lagging, b.SlowToResign = false, false, false
	clear(b.staleTxns)
	for p, now := range c.truth.placements {
		if slices.Contains(now.replicas, broker) && !slices.Contains(now.inSync, broker) && !c.Brokers[now.leader].Lagging {
			now.inSync = append(slices.Clip(now.inSync), broker)
			c.place(p, now)
		}
		if p.Topic == Topic && slices.Contains(now.inSync, broker) {
			delete(b.staleLogs, p.Number)
		}
	}
	c.Publish()
}

// CreateAgain deletes Topic and creates it anew. Every broker hears of that but one, which lags from now on.
func (c *Cluster) CreateAgain(unaware int32) {
	for id := range c.Brokers {
		c.Brokers[id].Lagging = false
	}
	for id := range c.Brokers {
		c.Recover(int32(id))
	}
	c.Brokers[unaware].Lagging = true
	c.truth.topicID++
	for n, log := range c.Logs {
		on := c.truth.placements[Partition(n)].replicas
		c.place(Partition(n), placement{leader: on[0], replicas: on, inSync: on})
		c.Brokers[unaware].staleLogs[int32(n)] = log
		c.Logs[n] = Log{Start: log.End, End: log.End} // Offsets go on, so that a start offset names one transaction.
	}
	c.Publish()
}
