package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	askProducersEvery = 10 * time.Minute
	maxProducersAsked = 200 // per collection
)

// consumedTopic is what is remembered of a topic for the groups that read it.
type consumedTopic struct {
	timelines        []timeline // by partition, while a group has commits here
	consumed         bool       // in this collection
	producersAskedAt time.Time
}

func (d *Diagnoser) instant() instant { return instant(d.now.Sub(d.origin)) }

// recordTimelines extends the history of each topic that a group has commits on.
func (d *Diagnoser) recordTimelines(snap *snapshot.Snapshot) {
	if !d.Freshness {
		return
	}
	for _, group := range snap.Groups {
		for _, committed := range group.Topics {
			if topic := d.topics[committed.Topic]; topic != nil {
				topic.consumed = true
			}
		}
	}
	now := d.instant()
	for _, topic := range snap.Layout.Topics {
		memory := d.topics[topic.Name]
		if !memory.consumed {
			memory.timelines = nil
			continue
		}
		memory.timelines, memory.consumed = resize(memory.timelines, int(topic.Count)), false
		for p, o := range snapshot.Slice(snap.Offsets, topic) {
			if o.Readable {
				memory.timelines[p].record(o.HW, now)
			}
		}
	}
}

// keepTimelines marks the history that groups still need, those that could not be read included.
func (d *Diagnoser) keepTimelines() {
	for _, group := range d.groups {
		for _, r := range group.readers {
			r.topic.consumed = true
			for _, position := range r.positions {
				if int(position.Partition) < len(r.topic.timelines) {
					t := &r.topic.timelines[position.Partition]
					t.needed = min(t.needed, position.unread())
				}
			}
		}
	}
}

// lag splits a group's lag at the LSO, and ages its oldest unread record.
func (d *Diagnoser) lag(r *reader, topic string, offsets []snapshot.Offsets) Maybe[Lag] {
	lag, now := known(Lag{OldestUnread: Maybe[time.Duration]{Known: d.Freshness}}), d.instant()
	for n := range r.positions {
		position := &r.positions[n]
		o := offsets[position.Partition]
		if !o.Readable {
			lag.Known = false
			continue
		}
		lag.Value.Readable += max(o.LSO-position.Offset, 0)
		lag.Value.Withheld += max(o.HW-max(o.LSO, position.Offset), 0)
		if !d.Freshness {
			continue
		}

		// Consumers commit the offset after their last record, which leaves the markers behind it as lag.
		behind := o.HW - position.Offset
		if static := o.HW == position.hw && o.LSO == o.HW; static && behind > 0 && behind <= d.MarkerAllowance {
			if r.topic.transactional {
				position.markersTo = o.HW
			} else if d.now.Sub(r.topic.producersAskedAt) > askProducersEvery && len(d.maybeTransactional) < maxProducersAsked {
				r.topic.producersAskedAt = d.now
				d.maybeTransactional = append(d.maybeTransactional, snapshot.Partition{Topic: topic, Number: position.Partition})
			}
		}
		if position.hw = o.HW; position.unread() < o.HW {
			age, atLeast := r.topic.timelines[position.Partition].age(position.unread(), now)
			lag.Value.OldestUnread.Value = max(lag.Value.OldestUnread.Value, age)
			lag.Value.AtLeast = lag.Value.AtLeast || atLeast
		}
	}
	return lag
}
