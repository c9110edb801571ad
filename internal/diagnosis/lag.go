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
		p, log, o := &r.positions[n], &r.topic.logs[n], offsets[n]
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
			if _, assigned := slices.BinarySearch(m.assigned, int32(n)); assigned && !p.assignedAt.Known {
				p.assignedAt = known(o.HW)
			}
			if its && first < o.HW {
				standing.WithoutCommit++
			}
		} else if log.start > 0 && !r.left {
			d.countExpired(r, p, log)
		}
		if p.offset <= o.LEO && first >= o.HW {
			r.reachesEnd, p.beyondSince = r.reachesEnd || p.offset == o.HW && o.HW > 0, Maybe[instant]{}
			continue
		}

		if passesHolds {
			o.LSO = o.HW
		}
		if its {
			lag.Readable += max(o.LSO-first, 0)
			lag.Withheld += max(o.HW-max(o.LSO, first), 0)
		}
		w := d.waitAt(r, n, o)
		if !r.left {
			waited.add(w)
		}
		// A position that keeps moving through new offsets cannot be below the start.
		if first < o.LSO && (w.mostCut || w.most > d.tolerance()) {
			d.askLogStart(snapshot.Partition{Topic: r.topicName, Number: int32(n)}, log, w.most)
		}
	}

	if d.Freshness && !r.left {
		d.age(&lag, waited, r)
	}
	standing.Lag, standing.Expired = Maybe[Lag]{lag, readable}, r.losses.expired
	if r.losses.expired > 0 && !r.left {
		standing.Losing, standing.LosingBehindHold = d.now.Sub(r.losses.grewAt) < losingFor, d.now.Sub(r.losses.behindHoldAt) < losingFor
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

// waitAt is the wait on a partition whose end the group has not reached, or has passed.
func (d *Diagnoser) waitAt(r *reader, n int, o snapshot.Offsets) (w wait) {
	p, log, now := &r.positions[n], &r.topic.logs[n], d.instant()
	if p.offset > o.LEO { // The log was cut or created again, so the commit says nothing of what has been read.
		if !p.beyondSince.Known {
			p.beyondSince = known(now)
		}
		if o.HW > log.start {
			w.most = time.Duration(now - p.beyondSince.Value)
		}
		return w
	}
	p.beyondSince.Known = false

	first := max(p.offset, log.start)
	if log.records.markersFrom <= first && first < log.records.markersTo {
		first, p.markersTo = log.records.markersTo, max(p.markersTo, log.records.markersTo)
	}
	record, found := d.firstRecord(r, log, o, first)
	if p.offset == noCommit && !p.assignedAt.Known {
		found = false
	} else if p.offset == noCommit && p.assignedAt.Value > first {
		record, found = d.firstRecord(r, log, o, p.assignedAt.Value)
	}

	// Consumers commit the offset after their last record, which leaves at least one marker as lag.
	// A committed transaction takes at least two offsets. More markers are counted where the producers can be read.
	behind, allowance := o.HW-first, d.MarkerAllowance
	if r.topic.hiddenAt.IsZero() || log.grew {
		allowance = min(allowance, 1)
	}
	if found && record < p.markersTo {
		p.markersTo = 0
	} else if !found && r.topic.transactional && o.LSO == o.HW && behind <= allowance {
		p.markersTo = o.HW
	}

	if from := max(first, p.markersTo); from < o.HW {
		w.most, w.mostCut = log.age(from, now)
	}
	if found {
		w.least, w.leastCut = log.age(record, now)
	}
	if d.Freshness && !r.left && behind > 0 && (p.offset != noCommit || p.assignedAt.Known) {
		d.question(r, n, o, first, w)
	}
	return w
}
