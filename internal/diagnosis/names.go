package diagnosis

import (
	"regexp"
	"strings"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	separators = "-_.:/ "
	uuid       = `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`
)

var (
	// generated finds the first word that a program made up. All from there on is tail.
	generated = regexp.MustCompile(`(?:^|[` + separators + `])(?:` + strings.Join([]string{
		uuid,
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

// Client is a framework that a transactional id shows. It is a label value, and empty for any other.
type Client string

// The clients whose transactions need advice of their own.
const (
	Flink   Client = "flink"
	Streams Client = "streams"
)

const streamsTimeout = 10 * time.Second

var (
	flinkID   = regexp.MustCompile(`-\d+-\d+$`)
	streamsID = regexp.MustCompile(`^(.+)-` + uuid + `-\d+$`)
)

// clientOf goes by more than the shape of the id, which a Spring prefix can have too.
// Flink needs a longer timeout than the default. Streams has a default of its own, and a group that its ids begin with.
func (d *Diagnoser) clientOf(txn *snapshot.Transaction) Client {
	if match := streamsID.FindStringSubmatch(txn.ID); match != nil {
		if txn.Timeout == streamsTimeout || d.groups[match[1]] != nil {
			return Streams
		}
	} else if txn.Timeout > StandInTimeout && flinkID.MatchString(txn.ID) {
		return Flink
	}
	return ""
}
