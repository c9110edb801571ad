package diagnosis

import "time"

// A read_committed consumer cannot commit above the LSO, but an offset reset can, so one
// sighting is no evidence. Only a group with no members can be reset, so such a group needs more.
const (
	sightingsWithMembers = 3
	sightingsWithout     = 6
	sightingWindow       = 15 * time.Minute
)

// uncommittedReadEvidence shows that a group reads uncommitted records of a topic.
type uncommittedReadEvidence struct {
	withMembers, all []time.Time // the latest sightings
	flaggedAt        time.Time
}

// observe takes in one collection, and reports whether the group is flagged.
func (e *uncommittedReadEvidence) observe(aboveLSO, hasMembers bool, now time.Time) bool {
	enough := func(sightings *[]time.Time, needed int) bool {
		*sightings = appendRecent(*sightings, now, needed)
		return len(*sightings) == needed && now.Sub((*sightings)[0]) <= sightingWindow
	}
	if aboveLSO && (enough(&e.all, sightingsWithout) || hasMembers && enough(&e.withMembers, sightingsWithMembers)) {
		e.flaggedAt = now
	}
	return !e.flaggedAt.IsZero() && now.Sub(e.flaggedAt) < findingLife
}
