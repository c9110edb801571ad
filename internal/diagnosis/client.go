package diagnosis

import (
	"regexp"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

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
