package probe

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const metadataMaxAge = 30 * time.Second

var errNoBrokersListed = errors.New("the metadata lists no brokers")

// metadataCache is the last metadata read. A failed refresh keeps it.
type metadataCache struct {
	clusterID  string
	layout     *snapshot.Layout
	led        shares               // every partition, by leader
	stateLog   []snapshot.Placement // of __transaction_state, watched or not
	topics     int                  // in the cluster, watched or not
	offsetsLog []snapshot.Placement // of __consumer_offsets, watched or not

	readAt   time.Time
	resetAt  time.Time // when what was learned from errors was last forgotten
	outdated bool
	turn     int
	// gone topics were disowned by their leader. sought ones were named by a
	// coordinator, and have had their refresh.
	gone, sought map[string]bool
}

func (m *metadataCache) outdate() { m.outdated = true }

func (m *metadataCache) due() bool { return m.outdated || time.Since(m.readAt) > metadataMaxAge }

// seek has the metadata refreshed if it lacks a partition that a coordinator named.
func (r *round) seek(p snapshot.Partition) {
	m := &r.metadata
	if _, known := m.layout.Index(p); !known && !m.sought[p.Topic] && r.WatchTopic(p.Topic) {
		m.sought[p.Topic], m.outdated = true, true
	}
}

// refreshMetadata asks the sources in turn, so that one broker's stale view cannot last.
func (r *round) refreshMetadata(sources []*broker) {
	m := &r.metadata
	for range sources {
		m.turn++
		source := sources[m.turn%len(sources)]
		resp, ok := ask[*kmsg.MetadataResponse](r, source, &kmsg.MetadataRequest{})
		if !ok {
			continue
		}
		if len(resp.Brokers) == 0 {
			r.note(source, errNoBrokersListed)
			continue
		}
		if resp.ClusterID != nil {
			m.clusterID = *resp.ClusterID
		}
		r.adoptBrokers(resp.Brokers)
		r.adoptTopics(resp.Topics)
		if time.Since(m.resetAt) > metadataMaxAge {
			m.resetAt, m.sought = time.Now(), map[string]bool{}
			for _, b := range r.brokers {
				b.noLEO = false
			}
		}
		m.readAt, m.outdated, m.gone = time.Now(), false, map[string]bool{}
		return
	}
}

func (r *round) adoptTopics(topics []kmsg.MetadataResponseTopic) {
	m := &r.metadata
	former := cmp.Or(m.layout, &snapshot.Layout{})
	layout := former.Successor()
	m.stateLog, m.offsetsLog, m.topics = nil, nil, len(topics)
	for _, topic := range topics {
		if topic.Topic == nil || len(topic.Partitions) == 0 {
			continue
		}
		name := *topic.Topic
		switch name {
		case snapshot.StateTopic:
			m.stateLog = placements(topic)
		case snapshot.OffsetsTopic:
			m.offsetsLog = placements(topic)
		}
		if _, duplicate := layout.Topic(name); duplicate || !r.WatchTopic(name) {
			continue
		}
		fresh := placements(topic)
		if old, ok := former.Topic(name); ok && old.ID == topic.TopicID && old.ID != [16]byte{} {
			fresh = keepNewer(fresh, snapshot.Slice(former.Placements, old))
		}
		layout.Add(name, topic.TopicID, fresh)
	}
	// A revoked ACL or a lagging broker also makes a topic vanish from metadata.
	// One with a hold on it is dropped only when its leader agrees, or has left.
	for _, p := range r.focus.Partitions {
		_, listed := layout.Topic(p.Topic)
		if i, was := former.Index(p); was && !listed && !m.gone[p.Topic] && r.brokers[former.Placements[i].Leader] != nil {
			old := former.TopicAt(i)
			layout.Add(old.Name, old.ID, snapshot.Slice(former.Placements, old))
		}
	}
	m.layout, m.led = layout, r.byLeader(layout, allOf(layout))
}

func allOf(layout *snapshot.Layout) []snapshot.Index {
	all := make([]snapshot.Index, len(layout.Placements))
	for i := range all {
		all[i] = snapshot.Index(i)
	}
	return all
}

// placements orders a topic's partitions by number. One that the reply leaves out has no leader.
func placements(topic kmsg.MetadataResponseTopic) []snapshot.Placement {
	all := slices.Repeat([]snapshot.Placement{{Leader: snapshot.NoLeader, Epoch: -1}}, len(topic.Partitions))
	for _, p := range topic.Partitions {
		if p.Partition >= 0 && int(p.Partition) < len(all) {
			all[p.Partition] = snapshot.Placement{Leader: p.Leader, Epoch: p.LeaderEpoch, Replicas: p.Replicas}
		}
	}
	return all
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

// meansMoved reports whether an error says that the cached metadata is wrong.
func meansMoved(code int16) bool {
	switch code {
	case kerr.NotLeaderForPartition.Code, kerr.UnknownTopicOrPartition.Code,
		kerr.FencedLeaderEpoch.Code, kerr.UnknownLeaderEpoch.Code, kerr.LeaderNotAvailable.Code:
		return true
	}
	return false
}
