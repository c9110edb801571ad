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
}

// activity tells a producer that is writing from one that has fallen silent.
type activity struct {
	writes // as last read
	// records are the producer's own on each partition, as last read. They change with each write.
	records     map[snapshot.Partition]snapshot.Producer
	lastWritten snapshot.Partition
	partitions  int
	lastWrite   time.Time
	// pause is known while the producer is silent. It stands still while its writes cannot be read.
	pause   Maybe[time.Duration]
	longest time.Duration
}

// look adds one partition to w. Growth counts as the producer's own write unless its record shows otherwise.
func (a *activity) look(w *writes, p snapshot.Partition, held *snapshot.Held, producerID int64) {
	before, baseline := a.records[p]
	switch held.Reading {
	case snapshot.Hidden:
		w.sight, w.holds = max(w.sight, writesHidden), true
	case snapshot.Read:
		record, found := held.Producer(producerID)
		if !found {
			record.StartOffset = snapshot.NotOpen
		}
		open := record.StartOffset != snapshot.NotOpen
		if w.holds = w.holds || open; open && (baseline && record != before || !baseline && held.Grew) {
			w.wrote, a.lastWritten = true, p
		}
		if a.records == nil {
			a.records = map[snapshot.Partition]snapshot.Producer{}
		}
		a.records[p] = record
	default:
		w.holds = w.holds || !baseline || before.StartOffset != snapshot.NotOpen
		switch {
		case !held.Grew:
		case held.Reading == snapshot.ReadFailed:
			w.sight = writesUnread
		// Where the tables are too large to read at once, they take turns, and each shows all that it missed.
		case held.Reading == snapshot.NotAsked, !baseline:
			w.wrote = true
		}
	}
}

func (t *txnMemory) writesIn(snap *snapshot.Snapshot) writes {
	if len(t.Indexes) < len(t.Watched) {
		return writes{sight: writesUnread}
	}
	w := writes{wrote: len(t.Partitions) != t.partitions}
	t.partitions = len(t.Partitions)
	for n, i := range t.Indexes {
		if held := snap.Held[i]; held != nil {
			t.look(&w, t.Watched[n], held, t.ProducerID)
		} else if !snap.Offsets[i].Readable {
			w.sight = writesUnread
		}
	}
	return w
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
		// Silence takes about a scrape interval, however often a person opens the page in between.
		if a.pause = known(d.now.Sub(a.lastWrite)); a.pause.Value == 0 || 5*a.pause.Value < 4*d.report.Interval {
			a.pause = Maybe[time.Duration]{}
		}
	}
	a.longest = max(a.longest, a.pause.Value)
}
