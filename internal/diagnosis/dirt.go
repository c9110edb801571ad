package diagnosis

import "time"

// A read_committed consumer cannot commit above the LSO, but an offset reset can, so one
// sighting is no evidence. Only a group with no members can be reset, so such a group needs more.
const (
	sightingsWithMembers = 3
	sightingsWithout     = 6
	sightingWindow       = 15 * time.Minute
)

// dirt is the evidence that a group reads uncommitted records of a topic.
type dirt struct {
	withMembers, all []time.Time // the latest sightings
	flaggedAt        time.Time
}

// observe takes in one collection, and reports whether the group is flagged.
func (d *dirt) observe(aboveLSO, hasMembers bool, now time.Time) bool {
	enough := func(sightings *[]time.Time, needed int) bool {
		*sightings = appendRecent(*sightings, now, needed)
		return len(*sightings) == needed && now.Sub((*sightings)[0]) <= sightingWindow
	}
	if aboveLSO && (enough(&d.all, sightingsWithout) || hasMembers && enough(&d.withMembers, sightingsWithMembers)) {
		d.flaggedAt = now
	}
	return !d.flaggedAt.IsZero() && now.Sub(d.flaggedAt) < findingLife
}
