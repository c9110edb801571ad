package diagnosis

import (
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// membership is what is known of a group's members on one topic.
type membership struct {
	*snapshot.Group
	subscribed bool
	assigned   []int32
}

// wait bounds the age of a group's oldest unread record.
type wait struct {
	least, most time.Duration
	// The bound is shorter than the truth, because its offset is older than the history.
	leastCut, mostCut bool
}

func (w *wait) add(other wait) {
	*w = wait{max(w.least, other.least), max(w.most, other.most), w.leastCut || other.leastCut, w.mostCut || other.mostCut}
}

// measureLag fills in a group's standing on a topic, and returns the longest that it may have waited.
func (d *Diagnoser) measureLag(standing *GroupTopic, r *reader, m membership, offsets []snapshot.Offsets) time.Duration {
	var lag Lag
	var waited wait
	readable := true
	// A share group says what it reads. Others wait behind a hold unless they are seen not to.
	passesHolds := m.Isolation == snapshot.ReadUncommitted
	named := !r.left && !passesHolds && !standing.ReadsUncommitted && r.topicName != snapshot.OffsetsTopic
	for n := range r.positions {
		p := &r.positions[n]
		log, o := &r.topic.logs[p.number], offsets[p.number]
		its := p.offset != noCommit || m.subscribed
		first := max(p.offset, log.start)
		log.need(p.offset)
		if log.hold != nil && named && its && (!o.Readable || first < o.LEO && (first <= o.LSO || !m.Share)) {
			log.hold.WaitingGroups = append(log.hold.WaitingGroups, m.Name)
		}
		if !o.Readable {
			readable = readable && !its
			continue
		}
		if p.offset == noCommit {
			if _, assigned := slices.BinarySearch(m.assigned, p.number); assigned && !p.troubled().assignedAt.Known {
				p.trouble.assignedAt = known(o.HW)
			}
			if its && first < o.HW {
				standing.WithoutCommit++
			}
		} else if (p.offset < log.start || log.hold != nil) && !r.left {
			d.countExpired(r, p, log)
		}
		if p.offset > o.LEO {
			waited.add(d.waitBeyondEnd(p, log, o))
			continue
		} else if p.trouble != nil {
			p.trouble.beyondSince.Known = false
		}
		if first >= o.HW {
			r.reachesEnd = r.reachesEnd || p.offset == o.HW && o.HW > 0
			continue
		}

		if passesHolds {
			o.LSO = o.HW
		}
		if its {
			lag.Readable += max(o.LSO-first, 0)
			lag.Withheld += max(o.HW-max(o.LSO, first), 0)
		}
		w := d.waitAt(r, p, log, o, m.subscribed && !m.HasMembers)
		waited.add(w)
		// A position that keeps moving through new offsets cannot be below the start.
		if first < o.LSO && (w.mostCut || w.most > d.tolerance()) {
			d.askLogStart(snapshot.Partition{Topic: r.topicName, Number: p.number}, log, w.most)
		}
	}

	if r.orphaned {
		waited.least, waited.leastCut = 0, false
	}
	if d.Freshness && !r.left {
		d.age(&lag, waited, r)
	}
	standing.Lag, standing.Expired = Maybe[Lag]{lag, readable}, r.losses.expired
	if r.losses.expired > 0 && !r.left {
		standing.Losing, standing.LosingBehindHold = d.now.Sub(r.losses.grewAt) < losingFor, d.now.Sub(r.losses.behindHoldAt) < losingFor
	}
	if r.left {
		return 0
	}
	return waited.most
}

// settled reports whether the two bounds are as good as one figure.
func (d *Diagnoser) settled(w wait) bool { return w.most <= w.least+w.least/coarseness+d.tolerance() }

// age states a wait as a figure or as bounds.
func (d *Diagnoser) age(lag *Lag, w wait, r *reader) {
	if d.settled(w) {
		lag.OldestUnread, lag.AtLeast = known(w.most), w.mostCut
		return
	}
	lag.OldestUnread, lag.Unsettled = Maybe[time.Duration]{w.least, w.least > d.tolerance()}, known(w.most)
	// An alert from before the exporter started stands on this, so a doubt counts only until the group shows that it runs.
	lag.AtLeast = w.leastCut || w.mostCut && r.consumed == 0
}

// waitBeyondEnd is for a log that was cut or created again, where the commit says nothing of what has been read.
func (d *Diagnoser) waitBeyondEnd(p *position, log *consumedLog, o snapshot.Offsets) (w wait) {
	since := &p.troubled().beyondSince
	if !since.Known {
		*since = known(d.instant())
	}
	if o.HW > log.start {
		w.most = time.Duration(d.instant() - since.Value)
	}
	return w
}

// waitAt is the wait on a partition whose end the group has not reached. If died, it had members and has none.
func (d *Diagnoser) waitAt(r *reader, p *position, log *consumedLog, o snapshot.Offsets, died bool) (w wait) {
	first, now := max(p.offset, log.start), d.instant()
	if log.records.markersFrom <= first && first < log.records.markersTo {
		first, p.markersTo = log.records.markersTo, max(p.markersTo, log.records.markersTo)
	}
	behind := o.HW - first
	if p.moved && behind > 1 && first >= p.markersTo { // The usual case needs no evidence: whatever lies ahead is young.
		if w.most, w.mostCut = log.age(first, now); !w.mostCut && w.most <= d.tolerance() {
			return w
		}
	}

	due := known(first) // the first offset that the group is sure to be given
	if p.offset == noCommit {
		if due = (Maybe[int64]{}); p.trouble != nil && p.trouble.assignedAt.Known {
			due = known(max(first, p.trouble.assignedAt.Value))
		}
	}
	record, found := d.firstRecord(r, log, o, due.Value)
	found = found && due.Known

	// Consumers commit the offset after their last record, which leaves at least one marker as lag.
	// A committed transaction takes at least two offsets. More markers are counted where the producers can be read.
	allowance := d.MarkerAllowance
	if r.topic.hiddenAt.IsZero() || log.grew {
		allowance = min(allowance, 1)
	}
	written := o.HW // by where something other than a marker lies
	if due.Known {
		written = min(record, recordBy(log.records.presumed, due.Value))
	}
	if written < p.markersTo {
		p.markersTo = 0
	} else if written >= o.HW && r.topic.transactional && o.LSO == o.HW && behind <= allowance {
		p.markersTo = o.HW
	}

	w.most, w.mostCut = log.age(max(first, p.markersTo), now)
	if found {
		w.least, w.leastCut = log.age(record, now)
	}
	if due.Known {
		w.add(d.presumedWait(p, log, due.Value, died))
	}
	if d.Freshness && !r.left && due.Known && due.Value < o.LSO {
		d.question(r, p, o, due.Value, w)
	}
	return w
}
