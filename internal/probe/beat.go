package probe

import "time"

const (
	// autoCommitInterval is the default of Kafka's clients. They keep to it within milliseconds.
	autoCommitInterval = 5 * time.Second
	// searchEvery finds the beat. followEvery is then well under the time for which Kafka Streams leaves records open.
	searchEvery, followEvery = 40 * time.Millisecond, 3 * time.Millisecond
	// jitter is how much earlier or later than expected a commit is looked for. Each miss adds as much again.
	jitter     = 15 * time.Millisecond
	mostMisses = 4
)

// commitBeat says when to read a group's commits so as to see each at once, with few reads. It reads
// steadily until it sees a commit, and from then on only around the moments at which the next are expected.
type commitBeat struct {
	due      time.Time // of the next read
	from, to time.Time // the reads in progress, or the next ones
	every    time.Duration
	last     time.Time // the previous read of those
	misses   int
	lost     bool // the group does not commit on this beat
}

func newCommitBeat(now time.Time) commitBeat {
	return commitBeat{due: now, from: now, to: now.Add(autoCommitInterval + 10*searchEvery), every: searchEvery}
}

// observe takes in a read, and whether it showed a new commit.
func (b *commitBeat) observe(now time.Time, moved bool) {
	switch {
	case moved && !b.last.IsZero(): // It was made between the two reads.
		b.from, b.to, b.misses = b.last, now, 0
	case now.Before(b.to):
		b.last, b.due = now, now.Add(b.every)
		return
	default:
		b.misses++
		b.lost = b.every == searchEvery || b.misses > mostMisses
	}
	b.from, b.to = b.from.Add(autoCommitInterval-jitter), b.to.Add(autoCommitInterval+jitter)
	b.due, b.last, b.every = b.from, time.Time{}, followEvery
}
