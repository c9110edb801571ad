package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// consumedTopic is what is remembered of a topic for the groups that read it.
type consumedTopic struct {
	logs     []consumedLog // by partition, while a group reads here
	consumed bool          // in this collection
	// producers is the most that one of its partitions was seen to remember.
	producers Maybe[int]
	// hiddenAt is when its producers were last refused.
	hiddenAt time.Time
}

// consumedLog is what is known of the offsets of one partition.
type consumedLog struct {
	timeline
	lso     int64  // as last read
	grew    bool   // in this collection
	hold    *Hold  // if it has a notable one
	blocker string // the id that held it when it was last read
	records recordEvidence
	logStart
}

func (d *Diagnoser) instant() instant { return d.consumers.now }

// tolerance is how far an age may be off for not knowing which offset holds the first record.
func (d *Diagnoser) tolerance() time.Duration { return min(2*d.report.Interval, 10*time.Second) }

// need keeps the history from an offset on, for one more collection.
func (l *consumedLog) need(offset int64) { l.needed = min(l.needed, max(offset, l.start)) }

// log is nil unless a group reads the partition.
func (d *Diagnoser) log(p snapshot.Partition) *consumedLog {
	if topic := d.topics[p.Topic]; topic != nil && p.Number >= 0 && int(p.Number) < len(topic.logs) {
		return &topic.logs[p.Number]
	}
	return nil
}

// followLogs brings up to date the topics that a group read in the last collection.
func (d *Diagnoser) followLogs(snap *snapshot.Snapshot) {
	d.noteCommittedRecords(snap) // first, because it needs the last LSOs
	for _, place := range snap.Layout.Topics {
		switch topic := d.topics[place.Name]; {
		case topic.consumed:
			d.followTopicLogs(topic, place, snap)
			topic.consumed = false
		case topic.logs != nil:
			topic.logs = nil
		}
	}
	for _, tail := range snap.Tails {
		d.noteTail(tail, snap)
	}
}

func (d *Diagnoser) followTopicLogs(topic *topicMemory, place snapshot.Topic, snap *snapshot.Snapshot) {
	topic.logs = resize(topic.logs, int(place.Count))
	now := d.instant()
	for n, o := range snapshot.Slice(snap.Offsets, place) {
		log := &topic.logs[n]
		if log.hold, log.blocker, log.earlierStart = nil, "", log.start; !o.Readable || log.started && log.seenAt == now {
			continue
		}
		if o.HW < log.end() { // The log was cut, so its history no longer applies.
			*log = consumedLog{}
		}
		log.records.dropBelow(log.needed)
		log.lso, log.grew = o.LSO, !log.started || o.HW > log.end()
		log.record(o.HW, now)
		if len(snap.LogStarts) > 0 {
			if start, read := snap.LogStarts[snapshot.Partition{Topic: place.Name, Number: int32(n)}]; read {
				if log.start, log.startAt = start, known(now); !d.consumers.seenAll {
					log.oldLosses = start
				}
			}
		}
	}
}
