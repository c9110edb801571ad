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

// writes sums up a producer's records on some partitions. It changes with each write.
type writes struct {
	sight
	sum   int64
	wrote bool // anything at all
}

// add takes in one partition. held is nil if it has no gap.
func (w *writes) add(held *snapshot.Held, producerID int64) {
	switch {
	case held == nil:
	case held.ProducersHidden:
		w.sight = max(w.sight, writesHidden)
	case !held.ProducersRead:
		w.sight = writesUnread
	default:
		if producer, ok := held.Producer(producerID); ok && producer.StartOffset != snapshot.NotOpen {
			w.sum, w.wrote = w.sum+int64(producer.Sequence)<<40+producer.Stamp+1, true
		}
	}
}

func writesOf(txn *txnMemory, snap *snapshot.Snapshot) writes {
	w := writes{sum: int64(len(txn.Partitions))}
	for _, p := range txn.Watched {
		i, known := snap.Layout.Index(p)
		if !known || !snap.Offsets[i].Readable {
			return writes{sight: writesUnread}
		}
		w.add(snap.Held[i], txn.ProducerID)
	}
	return w
}

// activity tells a producer that is writing from one that has fallen silent.
type activity struct {
	writes    // as last read
	lastWrite time.Time
	// pause is known while the producer is silent. It stands still while its writes cannot be read.
	pause   Maybe[time.Duration]
	longest time.Duration
}

func (d *Diagnoser) observeWrites(a *activity, w writes, began time.Time) {
	a.sight = w.sight
	switch w.sight {
	case writesUnread:
		return
	case writesHidden:
		a.lastWrite, a.pause = time.Time{}, known(d.now.Sub(began))
	default:
		if a.lastWrite.IsZero() || w.sum != a.sum {
			a.writes, a.lastWrite = w, d.now
		}
		// Silence takes about a scrape interval, however often a person opens the page in between.
		if a.pause = known(d.now.Sub(a.lastWrite)); a.pause.Value == 0 || 5*a.pause.Value < 4*d.report.Interval {
			a.pause = Maybe[time.Duration]{}
		}
	}
	a.longest = max(a.longest, a.pause.Value)
}
