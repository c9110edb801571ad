package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	// producersPerCollection bounds the producers that the tails of one collection are expected to have.
	producersPerCollection = 32_000
	// A partition of a topic that has never been examined counts as this many, and any other as at least the second.
	unknownProducers, leastProducers = 1000, 100

	// recheckEvery is the longest time between two looks at a tail that is not expected to show anything new.
	recheckEvery = 10 * time.Minute
)

// tailMemory spaces the looks at one partition's tail.
type tailMemory struct {
	askedAt, lookedAt Maybe[instant] // Not all that are asked for fit in one collection.
	askedFrom         int64
	// The offsets that the last answer was about.
	answeredFrom, answeredTo int64
	notPlainTo               int64 // the end of the last that could hold markers
	lastAnswer               struct{ marker, end int64 }
}

// tailQuestion is a wish to have a tail examined.
type tailQuestion struct {
	snapshot.Partition
	topic *topicMemory
	*recordEvidence
	wait time.Duration
}

// question asks what lies from an offset on, if a group's wait there depends on it.
func (d *Diagnoser) question(r *reader, p *position, o snapshot.Offsets, from int64, w wait) {
	log, now := &r.topic.logs[p.number], d.instant()
	e := &log.records
	if e.plainFrom <= from && from < e.plainTo || !r.topic.hiddenAt.IsZero() && d.now.Sub(r.topic.hiddenAt) < recheckEvery {
		return
	}
	age, old := log.age(from, now)
	sinceLook, still := time.Duration(now-e.lookedAt.Value), !log.grew && !p.moved
	var due bool
	switch {
	case e.lookedAt.Known && sinceLook < min(age/4, 3*d.tolerance()): // A look that settles nothing is repeated ever less often.
	case o.LSO < o.HW && r.topic.transactional: // An open transaction hides where the markers are.
	case e.answeredTo == o.HW && e.answeredFrom <= from:
	case e.plain && !r.topic.transactional: // The first transaction may have come and gone unseen.
		due = age > d.tolerance() && (still || sinceLook > recheckEvery)
	case p.markersTo == o.HW: // It nearly always is a marker, so a costly look can wait.
		due = age > d.tolerance() && (r.topic.producers.Value <= unknownProducers || age > recheckEvery)
	default:
		// A log that may be plain is examined at the first lag, or a reader that stops would be unsettled until the answer came.
		due = !d.settled(w) || w.least == 0 && (still || old || !r.topic.transactional)
	}
	if due && e.askedAt != known(now) {
		e.askedAt, e.askedFrom = known(now), from
		d.consumers.questions = append(d.consumers.questions, tailQuestion{snapshot.Partition{Topic: r.topicName, Number: p.number}, r.topic, e, age})
	} else if due {
		e.askedFrom = min(e.askedFrom, from)
	}
}

// chooseTails takes those that have gone longest without a look, as far as their producers fit.
func (d *Diagnoser) chooseTails() {
	slices.SortFunc(d.consumers.questions, func(a, b tailQuestion) int {
		return cmp.Or(cmp.Compare(a.lookedAt.Value, b.lookedAt.Value), cmp.Compare(b.wait, a.wait))
	})
	room, sounded := producersPerCollection, map[*topicMemory]bool{}
	for _, q := range d.consumers.questions {
		size := max(q.topic.producers.Value, leastProducers)
		if !q.topic.producers.Known { // One partition shows how large the others are.
			if size = unknownProducers; sounded[q.topic] {
				continue
			}
			sounded[q.topic] = true
		}
		if room <= 0 {
			break
		}
		room, q.lookedAt = room-size, known(d.instant())
		d.consumers.focus.Tails = append(d.consumers.focus.Tails, snapshot.TailQuery{Partition: q.Partition, From: q.askedFrom})
	}
	clear(d.consumers.questions)
	d.consumers.questions = d.consumers.questions[:0]
}

// noteTail takes in the answer. It was read after this collection's offsets, so a log can have grown in between.
func (d *Diagnoser) noteTail(tail snapshot.Tail, snap *snapshot.Snapshot) {
	log, topic := d.log(tail.Partition), d.topics[tail.Topic]
	i, watched := snap.Layout.Index(tail.Partition)
	if log == nil || !watched {
		return
	}
	if tail.Hidden {
		topic.hiddenAt = d.now
		return
	}
	e, hw := &log.records, snap.Offsets[i].HW
	topic.hiddenAt, topic.producers = time.Time{}, known(max(topic.producers.Value, tail.Producers))
	topic.transactional = topic.transactional || tail.Transactional > 0
	e.answeredFrom, e.answeredTo = e.askedFrom, hw
	// A log that has been quiet for a day has forgotten its producers, and may end in their markers.
	if e.plain = tail.Transactional == 0 && (tail.Recent || len(log.spans) > 0); e.plain {
		e.plainFrom, e.plainTo = e.notPlainTo, hw
	} else {
		e.notPlainTo = hw
	}
	if last := e.lastAnswer; tail.LatestMarker > 0 && tail.LatestMarker == last.marker && last.end > 0 && hw > last.end { // It grew with no transaction.
		e.proven = log.withRange(log.withRange(e.proven, recordRange{last.end, last.end}, d.instant()), recordRange{hw - 1, hw - 1}, d.instant())
	}
	if e.lastAnswer.marker, e.lastAnswer.end = tail.LatestMarker, tail.End; tail.Markers > 0 {
		e.markersFrom, e.markersTo = tail.End-tail.Markers, tail.End
	}
	if tail.Committed { // What lies before a run of commits is a record of one of them, or a plain one.
		e.proven = log.withRange(e.proven, recordRange{hw - tail.MostMarkers - 1, min(tail.End-tail.Markers, hw) - 1}, d.instant())
	}
}
