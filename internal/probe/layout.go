package probe

import (
	"cmp"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// adoptTopics makes the layout that of the watched topics.
func (c *cluster) adoptTopics(listed []listedTopic, held []snapshot.Partition) {
	m := &c.metadata
	former := m.known()
	m.stateLog, m.offsetsLog, m.topics = nil, nil, len(listed)
	watched := listed[:0]
	for _, topic := range inOrder(listed, byListedName) { // Brokers list them in any order.
		if topic.name == "" || len(topic.placements) == 0 {
			continue
		}
		switch topic.name {
		case snapshot.StateTopic:
			m.stateLog = slices.Clone(topic.placements)
		case snapshot.OffsetsTopic:
			m.offsetsLog = slices.Clone(topic.placements)
		}
		old, known := former.Topic(topic.name)
		if known && old.ID == topic.id && old.ID != [16]byte{} {
			topic.placements = keepNewer(topic.placements, snapshot.Slice(former.Placements, old))
		}
		if known || c.watchTopic(topic.name) {
			watched = append(watched, topic)
		}
	}
	watched = inOrder(append(watched, c.stillHeld(former, watched, held)...), byListedName)
	if m.layout == nil || !slices.EqualFunc(watched, former.Topics, func(topic listedTopic, old snapshot.Topic) bool { return topic.is(old, former) }) {
		m.layout = buildLayout(watched) // Otherwise all that is kept by layout stays.
	}
	m.led = c.byLeader(m.layout, allOf(m.layout))
}

// stillHeld is the topics that are no longer listed, but have a hold. A revoked ACL or a lagging broker
// also makes a topic vanish from metadata, so these are dropped only when their leader agrees, or has left.
func (c *cluster) stillHeld(former *snapshot.Layout, listed []listedTopic, held []snapshot.Partition) (kept []listedTopic) {
	for _, p := range held {
		_, isListed := slices.BinarySearchFunc(listed, listedTopic{name: p.Topic}, byListedName)
		_, deleted := c.metadata.deleted.Load(p.Topic)
		if i, was := former.Index(p); was && !isListed && !deleted && c.byID[former.Placements[i].Leader] != nil {
			old := former.TopicAt(i)
			kept = append(kept, listedTopic{old.Name, old.ID, snapshot.Slice(former.Placements, old)})
		}
	}
	return kept
}

func byListedName(a, b listedTopic) int { return cmp.Compare(a.name, b.name) }

func (t listedTopic) is(old snapshot.Topic, in *snapshot.Layout) bool {
	return t.name == old.Name && t.id == old.ID && slices.EqualFunc(t.placements, snapshot.Slice(in.Placements, old), snapshot.Placement.Equal)
}

func buildLayout(topics []listedTopic) *snapshot.Layout {
	partitions := 0
	for _, topic := range topics {
		partitions += len(topic.placements)
	}
	layout := snapshot.NewLayout(len(topics), partitions)
	for _, topic := range topics {
		layout.Add(topic.name, topic.id, topic.placements)
	}
	return layout
}

// keepNewer stops a lagging broker's metadata from undoing what is known of one and the same topic.
func keepNewer(fresh, known []snapshot.Placement) []snapshot.Placement {
	for i, placement := range known {
		switch {
		case i >= len(fresh):
			fresh = append(fresh, placement)
		case placement.Epoch > fresh[i].Epoch:
			fresh[i] = placement
		}
	}
	return fresh
}
