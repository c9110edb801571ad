package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// losingFor is twice Kafka's default time between two runs of retention.
const losingFor = 10 * time.Minute

// logStart is where a log begins. It is read only while a group waits there.
type logStart struct {
	start int64
	// earlierStart was read before this collection's commits. Kafka Streams deletes what it has committed, so only this shows a loss.
	earlierStart int64
	oldLosses    int64 // the start when the exporter began
	startAt      Maybe[instant]
	startAsked   Maybe[instant]
}

// losses are the offsets that were deleted before a group had committed them.
type losses struct {
	expired              int64
	grewAt, behindHoldAt time.Time
}

// findExpiredHolds needs no read: only deletion moves the LSO of a hold that goes on.
func (d *Diagnoser) findExpiredHolds(notable map[snapshot.Partition]*Hold) {
	heldFrom := make(map[*holdMemory]int64, len(notable))
	for p, hold := range notable {
		memory := d.topics[p.Topic].holds[p.Number]
		from, followed := d.consumers.heldFrom[memory]
		if producer := hold.Blocker.Producer; producer.Known {
			from, followed = producer.Value.StartOffset, true
		} else if !followed && hold.Offsets.Readable {
			from, followed = hold.Offsets.LSO, true
		}
		if followed && memory != nil {
			if heldFrom[memory] = from; hold.Offsets.Readable && hold.Cause != Replication {
				hold.Expired = max(hold.Offsets.LSO-from, 0)
			}
		}
		d.bindHold(hold)
	}
	d.consumers.heldFrom, d.consumers.notable = heldFrom, notable
}

// bindHold shows a hold, if there is one, to the groups that read its partition.
func (d *Diagnoser) bindHold(hold *Hold) {
	if hold == nil {
		return
	}
	if log := d.log(hold.Partition); log != nil {
		if log.hold = hold; hold.Expired > 0 {
			log.start = max(log.start, hold.Offsets.LSO)
		}
	}
}

// countExpired books what has been deleted ahead of one position.
func (d *Diagnoser) countExpired(r *reader, p *position, log *consumedLog) {
	from, to, behindHold := p.offset, log.earlierStart, log.hold != nil && log.hold.Expired > 0
	if log.hold == nil && from >= to {
		return
	}
	t := p.troubled()
	if behindHold {
		// A consumer that waited here is reset to the new start, and can commit that before the next collection.
		if to = log.start; t.heldAt.Known && p.offset <= to {
			from = min(from, max(t.heldAt.Value, to-log.hold.Expired))
		}
	}
	t.heldAt = Maybe[int64]{p.offset, log.hold != nil}
	if from = max(from, p.markersTo, t.expiredTo); from >= to {
		return
	}
	// What was gone when the exporter began is no news, unless a hold is losing it.
	if r.losses.expired += to - from; behindHold || to > log.oldLosses {
		r.losses.grewAt = d.now
	}
	if t.expiredTo = to; behindHold {
		r.losses.behindHoldAt = d.now
	}
}

// askLogStart has it read every 10 to 30 s, the more often the shorter the wait, so that a wait for deleted records is never much overstated.
func (d *Diagnoser) askLogStart(p snapshot.Partition, log *consumedLog, wait time.Duration) {
	now := d.instant()
	due := !log.startAt.Known || time.Duration(now-log.startAt.Value) >= min(max(wait/2, d.tolerance()), 3*d.tolerance())
	if due && log.startAsked != known(now) {
		log.startAsked = known(now)
		d.consumers.focus.LogStarts = append(d.consumers.focus.LogStarts, p)
	}
}
