package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// hangMemory is how long a hang is taken to last, wherever its LSO goes, while its producers cannot be read.
const hangMemory = 30 * time.Second

// holdMemory is one blocker's hold on one partition.
type holdMemory struct {
	topic     *topicMemory
	lso       int64
	blocker   Blocker
	txn       *txnMemory
	app       *application
	own       *activity // of the blocker on this partition, once its transaction has not been known
	firstSeen time.Time
	lastSeen  time.Time
	stoppedBy time.Time // when the LSO was first read at this place

	growthUnread bool // its producers were needed to tell who wrote

	namedAt    time.Time // when the partition last showed its blocker
	proof      proof
	stuckSince time.Time
	stuckAt    int64

	probablyHanging bool
	late            bool // it has been
	abnormal        bool // it says nothing about what is usual
	detail          detailMemory
}

// sighting is one collection's view of a held partition.
type sighting struct {
	*snapshot.Held
	topic     *topicMemory
	partition snapshot.Partition
	offsets   snapshot.Offsets
	suspect   suspect // if the blocker is known
	blocker   Maybe[snapshot.Producer]
}

func (d *Diagnoser) reportHolds(snap *snapshot.Snapshot) {
	coverers := d.coverers(len(snap.Offsets))
	for _, topic := range snap.Layout.Topics {
		memory := d.topics[topic.Name]
		memory.holds, memory.everRead = resize(memory.holds, int(topic.Count)), resize(memory.everRead, int(topic.Count))
		for n, hold := range memory.holds {
			i, p := topic.First+snapshot.Index(n), snapshot.Partition{Topic: topic.Name, Number: int32(n)}
			switch held := snap.Held[i]; {
			case held != nil:
				s := sighting{Held: held, topic: memory, partition: p, offsets: snap.Offsets[i]}
				s.blocker.Value, s.blocker.Known = held.Blocker(s.offsets.LSO)
				s.suspect = suspect{&snap.Inquiry, snap.Layout, i, s.blocker.Value}
				d.follow(s, coverers.of(i), snap)
			case hold == nil:
			case snap.Offsets[i].Readable:
				d.end(p, hold)
			default:
				hold.abnormal = true
				d.assess(p, hold, Unknown)
			}
		}
	}
	sortMostAbnormalFirst(d.holds.all)
}

func (d *Diagnoser) follow(s sighting, coverers []*txnMemory, snap *snapshot.Snapshot) {
	hold := s.topic.holds[s.partition.Number]
	if hold != nil && !hold.continuesIn(s, d.now) {
		d.end(s.partition, hold)
		hold = nil
	}
	if hold == nil {
		if s.offsets.LSO == s.offsets.LEO {
			return
		}
		hold = &holdMemory{topic: s.topic, firstSeen: d.now, detail: detailMemory{olderThanProcess: !s.topic.everRead[s.partition.Number]}}
		if s.Released { // There was a gap, but nothing is left to follow.
			d.holds.add(&Hold{Partition: s.partition, Offsets: s.offsets, Cause: Unknown, Usual: d.usual(nil, s.partition)})
			return
		}
		hold.stoppedBy = snap.Time
		s.topic.holds[s.partition.Number] = hold
	}
	hold.lso, hold.lastSeen = s.offsets.LSO, d.now
	hold.growthUnread = s.Grew && (s.Reading == snapshot.PutOff || s.Reading == snapshot.ReadFailed)
	if s.blocker.Known {
		hold.blocker.Producer, hold.namedAt = s.blocker, d.now
	}
	d.judge(hold, s, coverers, snap)
}

// judge finds the cause of a hold that this collection saw.
func (d *Diagnoser) judge(hold *holdMemory, s sighting, coverers []*txnMemory, snap *snapshot.Snapshot) {
	e := evidence{
		noOpenTransaction: !hold.blocker.Producer.Known && (s.Reading == snapshot.Read || s.offsets.LSO == s.offsets.HW),
		watermarkStuck:    s.HWStuck,
	}
	if !e.noOpenTransaction {
		e.state = hold.attribute(coverers)
	}
	if e.state == "" && s.blocker.Known {
		d.adoptOwner(hold, s.suspect.owner())
	}
	if hold.activity() == hold.own {
		var own writes
		hold.own.look(&own, s.partition, s.Held, hold.blocker.Producer.Value.ID)
		d.observeWrites(hold.own, own, hold.firstSeen)
	}
	doubt := hold.prove(s, e.state != "", d.now)
	e.hangProven = doubt == nil
	cause := e.cause()
	hold.abnormal = hold.abnormal || cause == Replication || !hold.proof.since.IsZero()

	// No live transaction outlasts the longest timeout, but a hidden commit can be stuck. So this is no proof.
	unexplained := cause == Unknown && (hold.txn == nil || hold.txn.over)
	_, began := d.began(hold)
	hold.probablyHanging = unexplained && snap.MaxTransactionTimeout > 0 && d.now.Sub(began) > snap.MaxTransactionTimeout
	// A late hold that the coordinators should have explained may be a hang, which must not become usual.
	hold.abnormal = hold.abnormal || unexplained && hold.late && !snap.Access.IDsHidden && d.listings.wholeAt(snap.Coordinators.From)

	report := d.assess(s.partition, hold, cause)
	report.Offsets, report.Behind = s.offsets, s.behind(coverers)
	if cause == Unknown {
		report.Doubt = doubt.Error()
	}
	if report.Stalled = hold.stall(s, d.now); report.Stalled.Known {
		report.Followers = s.Followers
		for _, txn := range coverers {
			txn.abnormal = true
		}
	}
}

// continuesIn goes by the blocker where it is known, because retention can move the LSO of a hang.
func (h *holdMemory) continuesIn(s sighting, now time.Time) bool {
	switch {
	case s.AtLogStart && h.late && (h.txn == nil || !h.txn.over):
		return true // Only a late hold: Kafka Streams deletes up to the LSO of its healthy repartition topics.
	case s.Released:
		return false
	case s.Reading == snapshot.Read && h.blocker.Producer.Known:
		return s.blocker.Known && s.blocker.Value.Same(h.blocker.Producer.Value)
	case !h.proof.since.IsZero() && now.Sub(h.namedAt) < hangMemory:
		return true
	default:
		return s.offsets.LSO == h.lso && s.offsets.LSO < s.offsets.LEO
	}
}

// prove returns nil if the hold is a proven hang, and otherwise what is missing.
func (h *holdMemory) prove(s sighting, covered bool, now time.Time) error {
	doubt := errNoProducer
	if covered {
		doubt = errCovered
	} else if s.blocker.Known {
		doubt = s.suspect.doubt()
	}
	if doubt = h.proof.advance(doubt, now); doubt == nil {
		h.blocker.Timeout = Maybe[time.Duration]{} // No timeout will end it.
	}
	return doubt
}

// stall is known from the second collection that finds the high watermark stuck at one place.
func (h *holdMemory) stall(s sighting, now time.Time) Maybe[time.Duration] {
	switch {
	case !s.HWStuck:
		h.stuckSince = time.Time{}
	case h.stuckSince.IsZero() || h.stuckAt != s.offsets.HW:
		h.stuckSince, h.stuckAt = now, s.offsets.HW
	default:
		return known(now.Sub(h.stuckSince))
	}
	return Maybe[time.Duration]{}
}
