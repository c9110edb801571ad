package probe

import (
	"cmp"
	"maps"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// DescribeProducers gives a partition's whole table of producers, under the lock that appends take, and
// Flink leaves one for each subtask and checkpoint of the last day. Costs are counted in such producers.
const (
	partitionCost = 20
	requestCost   = 2_000
	batchCost     = 25_000 // the most that one request is expected to bring: about 1 MB
	// untriedCost is assumed of a topic that has never been read.
	untriedCost = 2_000
	// largeCost is that of a table that waits for the smaller ones.
	largeCost = 10_000
)

// need is why a table is wanted. A lower one is served first.
type need int8

const (
	needCause    need = iota // nothing explains a hold
	needSilence              // a verdict depends on whether a transaction wrote
	needName                 // a hold's blocker is not known for sure
	needKinds                // the survey
	needBaseline             // it saves a collection if a transaction stops now
)

// allowance is the cost, on one broker and in one step, after which a need is put off.
var allowance = [...]int{needCause: 1 << 30, needSilence: 500_000, needName: 250_000, needKinds: 25_000, needBaseline: 10_000}

// want is a table to read.
type want struct {
	index snapshot.Index
	need  need
}

// tables remembers how large each partition's table was, by topic.
type tables map[string]*topicTables

type topicTables struct {
	partitions []table
	largest    int32
	tried      bool
	// refused waits for the survey, because each refusal is a line in the broker's log.
	refused bool
}

type table struct {
	count int32
	mixed bool
	turn  uint64 // the step in which it was last asked for; zero if never
	leo   int64  // then
}

// of adds the partition if it is new. Brokers' goroutines must not call it.
func (t tables) of(layout *snapshot.Layout, i snapshot.Index) (*topicTables, *table) {
	topic := layout.TopicAt(i)
	known := t[topic.Name]
	if known == nil {
		known = &topicTables{}
		t[topic.Name] = known
	}
	if missing := int(topic.Count) - len(known.partitions); missing > 0 {
		known.partitions = append(known.partitions, make([]table, missing)...)
	}
	return known, &known.partitions[i-topic.First]
}

func (t tables) forgetDeleted(layout *snapshot.Layout) {
	maps.DeleteFunc(t, func(name string, _ *topicTables) bool {
		_, exists := layout.Topic(name)
		return !exists
	})
}

// queued is a want with what is known of its table.
type queued struct {
	want
	topic *topicTables
	table *table
	leo   int64
}

// cost takes a table that was never read to be like the topic's largest. No table has more producers than offsets.
func (q queued) cost() int {
	switch {
	case q.table.turn > 0:
		return partitionCost + int(q.table.count)
	case q.topic.tried:
		return partitionCost + int(min(int64(q.topic.largest), q.leo))
	default:
		return partitionCost + int(min(untriedCost, q.leo))
	}
}

// guessed: nothing bounds its size yet.
func (q queued) guessed() bool { return !q.topic.tried && q.leo > untriedCost }

// queue is what one broker has yet to be asked in one step.
type queue struct {
	waiting []queued
	putOff  []queued
	spent   int
	most    int // partitions in a batch
}

// nextBatch takes the most needed tables that fit one reply, in ascending order. Large ones come last, and take turns.
func (q *queue) nextBatch() (batch []queued) {
	large := func(w queued) int { return min(w.cost()/largeCost, 1) }
	slices.SortFunc(q.waiting, func(a, b queued) int {
		return cmp.Or(cmp.Compare(large(a), large(b)), cmp.Compare(a.need, b.need), cmp.Compare(a.table.turn, b.table.turn), cmp.Compare(a.index, b.index))
	})
	expected, sampled := 0, map[*topicTables]bool{}
	q.waiting = slices.DeleteFunc(q.waiting, func(w queued) bool {
		switch cost := w.cost(); {
		case q.spent >= allowance[w.need], w.need == needBaseline && cost >= largeCost:
			q.putOff = append(q.putOff, w)
			return true
		case len(batch) == q.most, len(batch) > 0 && expected+cost > batchCost, q.spent+expected >= allowance[w.need], sampled[w.topic]:
			return false
		default:
			if w.guessed() { // One partition shows what the others are like.
				sampled[w.topic] = true
			}
			batch, expected = append(batch, w), expected+cost
			return true
		}
	})
	slices.SortFunc(batch, func(a, b queued) int { return cmp.Compare(a.index, b.index) })
	return batch
}

// learn takes in a table's size.
func (q queued) learn(count int32, turn uint64) {
	q.table.count, q.table.turn = count, turn
	q.topic.largest, q.topic.tried = max(q.topic.largest, count), true
}
