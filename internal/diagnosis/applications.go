package diagnosis

import (
	"maps"
	"slices"
	"time"
)

const (
	// maxApplications bounds the names that are remembered. Beyond it, a new one gets no label.
	maxApplications = 1000
	// applicationLife is how long an idle application keeps its place.
	applicationLife = time.Hour
)

// applications are the names that have been seen. A random id that passes for a name is seen
// in one transaction only, so a name takes a place only with its second.
type applications struct {
	seenOnce map[string]bool
	lastSeen map[string]time.Time
	// newcomers are the names that label a first transaction now. They have a cap of their own.
	newcomers int
}

// admit takes in the name of a new transaction, and returns its label.
func (a *applications) admit(name string, now time.Time) string {
	_, regular := a.lastSeen[name]
	switch {
	case name == "", !regular && len(a.lastSeen) >= maxApplications:
		return ""
	case regular || a.seenOnce[name]:
		a.lastSeen[name] = now
	default:
		if len(a.seenOnce) >= 10*maxApplications {
			clear(a.seenOnce)
		}
		if a.seenOnce[name] = true; a.newcomers >= maxApplications {
			return ""
		}
		a.newcomers++
	}
	return name
}

func (d *Diagnoser) application(id string) string {
	return d.applications.admit(applicationOf(id, d.ApplicationPatterns), d.now)
}

// reportApplications counts the partitions that each holds, whatever the detail limit.
func (d *Diagnoser) reportApplications() {
	maps.DeleteFunc(d.applications.lastSeen, func(_ string, seen time.Time) bool { return d.now.Sub(seen) > applicationLife })
	d.applications.newcomers = 0
	for _, txn := range d.txns {
		if _, regular := d.applications.lastSeen[txn.application]; !regular && txn.application != "" {
			d.applications.newcomers++
		}
	}
	notable := map[string]bool{}
	for _, hold := range d.report.Holds {
		if hold.Notable && hold.Blocker.Application != "" {
			notable[hold.Blocker.Application] = true
		}
	}
	held := map[HeldPartitions]int{}
	for _, hold := range d.report.Holds {
		name := hold.Blocker.Application
		if _, regular := d.applications.lastSeen[name]; regular || notable[name] || hold.Notable {
			held[HeldPartitions{Application: name, Topic: hold.Topic}]++
		}
	}
	d.report.HeldPartitions = slices.Grow(d.report.HeldPartitions, len(held))
	for partitions, count := range held {
		partitions.Count = count
		d.report.HeldPartitions = append(d.report.HeldPartitions, partitions)
	}
}
