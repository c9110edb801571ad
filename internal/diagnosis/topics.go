package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	skewWindow = time.Minute
	// findingLife keeps a finding that rests on rare sightings long enough to act on.
	findingLife = time.Hour
)

// topicMemory lasts as long as its topic. One that is created again starts afresh.
type topicMemory struct {
	id            [16]byte
	transactional bool
	mixedAt       time.Time // when a partition last showed both kinds of producer

	holds    []*holdMemory    // by partition; nil for most
	everRead []bool           // by partition
	habits   map[int32]*habit // by partition, for the holds that have no application
	late     *LateHolds

	flows       []flow
	produced    int64
	windowStart time.Time
	skew        Maybe[float64]

	consumedTopic
}

// flow follows one partition's high watermark.
type flow struct {
	next   int64 // the last one read, plus 1; zero if none was
	window int64 // its growth in the current skew window
}

func (d *Diagnoser) followTopics(snap *snapshot.Snapshot) {
	if d.layout != snap.Layout {
		former := d.topics
		d.layout, d.topics = snap.Layout, make(map[string]*topicMemory, len(snap.Layout.Topics))
		for _, topic := range snap.Layout.Topics {
			memory := former[topic.Name]
			if memory == nil || memory.id != topic.ID {
				memory = &topicMemory{id: topic.ID, windowStart: d.now}
			}
			d.topics[topic.Name] = memory
		}
		for _, txn := range d.txns {
			txn.Indexes = snap.Layout.Indexes(txn.Watched)
		}
		for name, memory := range former {
			if d.topics[name] != memory {
				d.endHolds(name, memory)
			}
		}
	}
	for _, kinds := range snap.Producers {
		if topic := d.topics[kinds.Topic]; topic != nil && kinds.Transactional {
			topic.transactional = true
			if kinds.Plain {
				topic.mixedAt = d.now
			}
		}
	}
}

// endHolds ends the holds on a topic that was deleted.
func (d *Diagnoser) endHolds(name string, topic *topicMemory) {
	for n, hold := range topic.holds {
		if hold != nil {
			d.end(snapshot.Partition{Topic: name, Number: int32(n)}, hold)
		}
	}
}

func (d *Diagnoser) reportTopics(snap *snapshot.Snapshot) {
	if d.Throughput {
		d.report.Topics = make([]Topic, 0, len(snap.Layout.Topics))
	}
	for _, topic := range snap.Layout.Topics {
		memory := d.topics[topic.Name]
		if memory.late != nil {
			d.report.LateHolds = append(d.report.LateHolds, *memory.late)
		}
		// A total with a part missing would show as a drop, and then as a spike.
		if d.Throughput && memory.measure(snapshot.Slice(snap.Offsets, topic), d.now) {
			d.report.Topics = append(d.report.Topics, Topic{Name: topic.Name, Produced: memory.produced, Skew: memory.skew})
		}
	}
}

// measure adds the growth of the readable partitions, and reports whether that was all of them.
func (t *topicMemory) measure(offsets []snapshot.Offsets, now time.Time) (whole bool) {
	t.flows, whole = resize(t.flows, len(offsets)), true
	var total, busiest int64
	for p, o := range offsets {
		f := &t.flows[p]
		if !o.Readable {
			whole = false
			continue
		}
		if grown := o.HW + 1 - f.next; f.next > 0 && grown > 0 {
			t.produced += grown
			f.window += grown
		}
		f.next = o.HW + 1
		total, busiest = total+f.window, max(busiest, f.window)
	}
	if whole && now.Sub(t.windowStart) >= skewWindow {
		t.windowStart, t.skew = now, Maybe[float64]{}
		if total > 0 && len(offsets) > 1 {
			t.skew = known(float64(busiest) * float64(len(offsets)) / float64(total))
		}
		for p := range t.flows {
			t.flows[p].window = 0
		}
	}
	return whole
}

func resize[T any](all []T, size int) []T {
	if len(all) >= size {
		return all[:size]
	}
	return append(all, make([]T, size-len(all))...)
}
