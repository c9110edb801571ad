package probe

import (
	"cmp"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// description gathers what the members of one group subscribe to, and were given.
type description struct {
	assignment snapshot.Assignment
	mixed      bool
	members    int
	last       []string // the previous member's topics
}

// subscribe takes in one member.
func (d *description) subscribe(topics []string) {
	topics = inOrder(topics, cmp.Compare)
	d.mixed = d.mixed || d.members > 0 && !slices.Equal(topics, d.last)
	d.members, d.last = d.members+1, topics
	d.assign(nil, topics...)
}

func (d *description) assign(partitions []int32, topics ...string) {
	if d.assignment == nil {
		d.assignment = snapshot.Assignment{}
	}
	for _, topic := range topics {
		d.assignment[topic] = append(d.assignment[topic], partitions...)
	}
}
