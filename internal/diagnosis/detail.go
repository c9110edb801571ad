package diagnosis

import (
	"math"
	"slices"
)

// LargeGap is the default of KafkaTxnGapLarge, which the detail limit must not hide. A test holds the two equal.
const LargeGap = 100_000

// Detail says whether a hold or a transaction gets series of its own.
type Detail int8

// The levels of detail.
const (
	// NoDetail is for a transaction that is routine, or on topics that are not watched.
	NoDetail Detail = iota
	Detailed
	OverLimit
	// Traced is over the limit, but an alert may stand on it. It keeps the series by which that ends.
	Traced
)

// detailMemory is what earlier collections chose for a hold or a transaction.
type detailMemory struct {
	hadSeries, olderThanProcess bool
	// settled is the choice since it became urgent. Any change would be a notification.
	settled Detail
}

// incident is what must have series for at least one of its members. Thresholds can differ by each field.
type incident struct {
	application, topic string
	kind               string
	hungProducer       int64 // Each hang needs a command of its own.
}

// claim is a hold's or a transaction's bid for series.
type claim struct {
	incident
	notable, urgent bool
	memory          *detailMemory
	detail          *Detail

	leads bool  // it gets series ahead of the limit
	turn  int32 // how many of its owner's claims come before it
}

// ticket orders the claims that wait: the urgent, then the notable, then by turn, then by place. It is a number, because thousands are sorted.
type ticket uint64

func (c *claim) ticket(place int) ticket {
	t := ticket(c.turn)<<31 | ticket(place)
	if !c.urgent {
		t |= 1 << 63
	}
	if !c.notable {
		t |= 1 << 62
	}
	return t
}

func (t ticket) place() int { return int(t & math.MaxInt32) }

// owner is an application or, with none, a topic.
type owner struct{ application, topic string }

func (i incident) owner() owner {
	if i.application == "" {
		return owner{topic: i.topic}
	}
	return owner{application: i.application}
}

// shareDetail takes claims with the most abnormal first. Each incident's first gets series, also
// beyond the limit if it is urgent. The owners take turns at what is left of the limit.
func shareDetail(claims []claim, limit int) {
	led, turns := map[incident]bool{}, map[owner]*int32{}
	waiting := make([]ticket, 0, len(claims))
	granted := 0
	var last owner
	var turn *int32
	for n := range claims {
		c := &claims[n]
		if next := c.owner(); turn == nil || next != last { // Neighbours mostly share one.
			if last, turn = next, turns[next]; turn == nil {
				turn = new(int32)
				turns[next] = turn
			}
		}
		c.turn = *turn
		*turn++
		if c.notable && (c.urgent || len(led) < limit) && !led[c.incident] {
			led[c.incident], c.leads = true, true
		}
		if *c.detail = OverLimit; c.leads || c.memory.settled == Detailed {
			*c.detail = Detailed
			granted++
		} else if c.memory.settled == NoDetail {
			waiting = append(waiting, c.ticket(n))
		}
	}
	if room := max(limit-granted, 0); len(waiting) > room {
		slices.Sort(waiting)
		waiting = waiting[:room]
	}
	for _, t := range waiting {
		*claims[t.place()].detail = Detailed
	}
	for n := range claims {
		claims[n].remember(limit)
	}
}

func (c *claim) remember(limit int) {
	if c.urgent {
		c.memory.settled = *c.detail
	}
	// An earlier process chose in the same order, and gave no owner more than the limit.
	mayHaveAlert := c.memory.hadSeries || c.memory.olderThanProcess && int(c.turn) < limit
	if *c.detail == Detailed {
		c.memory.hadSeries = c.memory.hadSeries || c.notable
	} else if mayHaveAlert {
		*c.detail = Traced
	}
}

func (d *Diagnoser) chooseDetail() {
	shareDetail(d.holdClaims(), d.DetailLimit)
	shareDetail(d.transactionClaims(), d.DetailLimit)
}

func (d *Diagnoser) holdClaims() []claim {
	d.holds.claims = resize(d.holds.claims[:cap(d.holds.claims)], len(d.holds.all))
	claims := d.holds.claims
	widest := map[string]int{}
	for n, hold := range d.holds.all {
		c := claim{
			incident: incident{application: hold.Blocker.Application, topic: hold.Topic, kind: string(hold.Cause)},
			notable:  hold.Notable, urgent: hold.Late || hold.Stalled.Known, detail: &hold.Detail,
		}
		if hold.Cause == Hanging {
			c.hungProducer = hold.Blocker.Producer.Value.ID
		}
		if memory := d.topics[hold.Topic].holds[hold.Number]; memory != nil {
			c.memory = &memory.detail
		} else {
			c.memory = &detailMemory{} // It ended during the collection.
		}
		if claims[n] = c; hold.gap() > LargeGap {
			if rival, found := widest[hold.Topic]; !found || hold.gap() > d.holds.all[rival].gap() {
				widest[hold.Topic] = n
			}
		}
	}
	for _, n := range widest {
		claims[n].leads = true
	}
	return claims
}

func (h *Hold) gap() int64 {
	if !h.Offsets.Readable {
		return 0
	}
	return h.Offsets.LEO - h.Offsets.LSO
}

func (d *Diagnoser) transactionClaims() (claims []claim) {
	// The alerts on a hold also read the series of its transaction.
	blocksLate := map[string]bool{}
	for _, hold := range d.holds.all {
		if hold.Late && hold.Detail == Detailed {
			blocksLate[hold.Blocker.TransactionalID] = true
		}
	}
	for n := range d.report.Transactions {
		if txn := &d.report.Transactions[n]; txn.Watched && (txn.Notable || d.AllTransactions) {
			claims = append(claims, claim{
				incident: incident{application: txn.Application, topic: txn.Anchor.Value.Topic, kind: string(txn.State)},
				notable:  txn.Notable, urgent: txn.stuckCompleting() || txn.pastHalf(), leads: blocksLate[txn.ID],
				memory: &d.txns[txn.ID].detail, detail: &txn.Detail,
			})
		}
	}
	return claims
}
