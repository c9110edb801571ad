package diagnosis

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// maxApplications bounds the names that are remembered. Beyond it, a new one gets no label.
	maxApplications = 1000
	// applicationLife is how long an idle application keeps its place.
	applicationLife = time.Hour
	separators      = "-_.:/ "
)

var (
	// generated finds the first word that a program made up. All from there on is tail.
	generated = regexp.MustCompile(`(?:^|[` + separators + `])(?:` + strings.Join([]string{
		`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`, // a UUID
		`[[:xdigit:]]{16,}`, // a hash
		`[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}\d*\b`, // a Kubernetes pod's suffix, which has no vowels
		`(?:[[:alpha:]]*\d+[[:alpha:]]){3}[[:alnum:]]{4,}`,            // letters and digits, mixed
	}, "|") + `)`)
	trailingNumbers = regexp.MustCompile(`(?:(?:^|[` + separators + `]+)\d+)*[` + separators + `]*$`)
)

// applicationOf is a transactional id without its generated tail, unless a pattern's first group names it.
func applicationOf(id string, patterns []*regexp.Regexp) string {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(id); match != nil {
			return match[1]
		}
	}
	if at := generated.FindStringIndex(id); at != nil {
		id = id[:at[0]]
	}
	return trailingNumbers.ReplaceAllString(id, "")
}

// applications are the names that have been seen. A random id that passes for a name is seen
// in one transaction only, so a name takes a place only with its second.
type applications struct {
	seenOnce map[string]bool
	lastSeen map[string]time.Time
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
		a.seenOnce[name] = true
	}
	return name
}

func (d *Diagnoser) application(id string) string {
	return d.applications.admit(applicationOf(id, d.ApplicationPatterns), d.now)
}

// reportApplications counts the partitions that each holds, whatever the detail limit.
func (d *Diagnoser) reportApplications() {
	maps.DeleteFunc(d.applications.lastSeen, func(_ string, seen time.Time) bool { return d.now.Sub(seen) > applicationLife })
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
