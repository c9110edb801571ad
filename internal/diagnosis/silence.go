package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// sight is how well one collection saw a producer's writes. A greater one is worse.
type sight int

const (
	writesSeen   sight = iota
	writesHidden       // for good, by an ACL or an old Kafka
	writesUnread       // this time
)

// writes is what one collection shows of a producer on some partitions.
type writes struct {
	sight
	wrote bool // since the collection before, for all that is known
	holds bool // it may have a record open on one of them
	// unreadSince is the earliest of the baselines'.
	unreadSince Maybe[time.Time]
}

// baseline is a producer's record on one partition, as last read. It changes with each write.
type baseline struct {
	snapshot.Producer
	// unreadSince is the collection before the growth that has been put off.
	unreadSince Maybe[time.Time]
}

// activity tells a producer that is writing from one that has fallen silent.
type activity struct {
	writes      // as last read
	baselines   map[snapshot.Partition]baseline
	lastWritten snapshot.Partition
	partitions  int
	lastWrite   time.Time
	lookedAt    time.Time
	idle        time.Duration // from the last write, for as long as every partition shows no other
	// pause is known while the producer is silent. It stands still while its writes cannot be read.
	pause   Maybe[time.Duration]
	longest time.Duration
}

// look adds one partition to w. Growth counts as the producer's own write unless its record shows otherwise.
func (a *activity) look(w *writes, p snapshot.Partition, held *snapshot.Held, producerID int64) {
	before, compared := a.baselines[p]
	switch held.Reading {
	case snapshot.Hidden:
		w.sight, w.holds = max(w.sight, writesHidden), true
	case snapshot.Read:
		record, found := held.Producer(producerID)
		if !found {
			record.StartOffset = snapshot.NotOpen
		}
		open := record.StartOffset != snapshot.NotOpen
		if w.holds = w.holds || open; open && (compared && record != before.Producer || !compared && held.Grew) {
			w.wrote, a.lastWritten = true, p
		}
		if a.baselines == nil {
			a.baselines = map[snapshot.Partition]baseline{}
		}
		a.baselines[p] = baseline{Producer: record}
	default:
		w.holds = w.holds || !compared || before.StartOffset != snapshot.NotOpen
		switch {
		case !held.Grew:
		case held.Reading == snapshot.ReadFailed:
			w.sight = writesUnread
		case held.Reading == snapshot.NotAsked, !compared:
			w.wrote = true
			delete(a.baselines, p) // or the same write would count again
		default: // Tables that are too large to read at once take turns, and each shows all that it missed.
			if !before.unreadSince.Known {
				before.unreadSince = known(a.lookedAt)
				a.baselines[p] = before
			}
			if !w.unreadSince.Known || before.unreadSince.Value.Before(w.unreadSince.Value) {
				w.unreadSince = before.unreadSince
			}
		}
	}
}

func (t *txnMemory) writesIn(snap *snapshot.Snapshot, now time.Time) writes {
	if len(t.Indexes) < len(t.Watched) {
		return writes{sight: writesUnread}
	}
	var w writes
	for n, i := range t.Indexes {
		if held := snap.Held[i]; held != nil {
			t.look(&w, t.Watched[n], held, t.ProducerID)
		} else if !snap.Offsets[i].Readable {
			w.sight = writesUnread
		}
	}
	if t.State.Completing() && t.completingSince.Before(now) { // It can write no more, so any growth is another's.
		w.wrote = false
	}
	w.wrote, t.partitions = w.wrote || len(t.Partitions) != t.partitions, len(t.Partitions)
	return w
}

// withoutBaseline are the partitions where another's write would count as the transaction's own.
func (t *txnMemory) withoutBaseline() (partitions []snapshot.Partition) {
	for _, p := range t.Watched {
		if _, read := t.baselines[p]; !read {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func (d *Diagnoser) observeWrites(a *activity, w writes, began time.Time) {
	if w.wrote || a.lastWrite.IsZero() && w.sight == writesSeen {
		a.lastWrite, a.pause = d.now, Maybe[time.Duration]{}
	}
	switch a.writes = w; w.sight {
	case writesUnread:
		return
	case writesHidden:
		a.lastWrite, a.pause = time.Time{}, known(d.now.Sub(began))
	default:
		if a.lookedAt, a.idle = d.now, d.now.Sub(a.lastWrite); w.unreadSince.Known {
			a.idle = max(w.unreadSince.Value.Sub(a.lastWrite), 0)
		}
		// Silence takes about a scrape interval, however often a person opens the page in between.
		if a.pause = known(a.idle); a.pause.Value == 0 || 5*a.pause.Value < 4*d.report.Interval {
			a.pause = Maybe[time.Duration]{}
		}
	}
	a.longest = max(a.longest, a.pause.Value)
}
