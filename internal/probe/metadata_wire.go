package probe

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// The versions of Metadata that added a field.
const (
	firstWithOffline    = 5
	firstWithEpoch      = 7
	firstWithOperations = 8
	firstWithTopicID    = 10
)

// allTopicsRequest is Metadata for every topic, which creates none.
type allTopicsRequest struct {
	kmsg.MetadataRequest
	known *snapshot.Layout
}

func (q *allTopicsRequest) ResponseKind() kmsg.Response {
	return &allTopicsReply{MetadataResponse: kmsg.MetadataResponse{Version: q.Version}, known: q.known}
}

// allTopicsReply has the topics in a form of its own.
type allTopicsReply struct {
	kmsg.MetadataResponse
	known  *snapshot.Layout // lends its memory to the topics that have not changed
	topics []listedTopic
}

type listedTopic struct {
	name string
	id   [16]byte
	// placements are by number. A partition that the reply leaves out has no leader.
	placements []snapshot.Placement
}

// Metadata implements kafka.PartlyDecoded.
func (a *allTopicsReply) Metadata() *kmsg.MetadataResponse { return &a.MetadataResponse }

func (a *allTopicsReply) ReadFrom(src []byte) error {
	r := wireReader{kbin.Reader{Src: src}, a.IsFlexible()}
	a.ThrottleMillis = r.Int32()
	for n := r.count(); n > 0 && r.Ok(); n-- {
		id, host, port, _ := r.Int32(), r.text(), r.Int32(), r.text()
		a.Brokers = append(a.Brokers, kmsg.MetadataResponseBroker{NodeID: id, Host: strings.Clone(host), Port: port})
		r.endStruct()
	}
	a.ClusterID, a.ControllerID = new(strings.Clone(r.text())), r.Int32()
	replicaSets := map[string][]int32{} // Many partitions have the same.
	var placements []snapshot.Placement
	a.topics = make([]listedTopic, 0, len(a.known.Topics))
	for n := r.count(); n > 0 && r.Ok(); n-- {
		r.Int16()
		topic := listedTopic{name: r.text()}
		if a.Version >= firstWithTopicID {
			topic.id = r.Uuid()
		}
		r.Bool()
		placements = a.readPlacements(&r, placements, replicaSets)
		topic.placements = placements
		if old, known := a.known.Topic(topic.name); known && topic.is(old, a.known) {
			topic.name, topic.placements = old.Name, slices.Clip(snapshot.Slice(a.known.Placements, old))
		} else {
			topic.name, topic.placements = strings.Clone(topic.name), slices.Clone(placements)
		}
		if a.Version >= firstWithOperations {
			r.Int32()
		}
		r.endStruct()
		a.topics = append(a.topics, topic)
	}
	return r.Complete()
}

// readPlacements overwrites those of the topic before.
func (a *allTopicsReply) readPlacements(r *wireReader, placements []snapshot.Placement, replicaSets map[string][]int32) []snapshot.Placement {
	brokerIDs := func() []byte { return r.Span(4 * int(max(r.count(), 0))) }
	placements = placements[:0]
	for range r.count() {
		placements = append(placements, snapshot.Placement{Leader: snapshot.NoLeader, Epoch: -1})
	}
	for range placements {
		_, number, placement := r.Int16(), r.Int32(), snapshot.Placement{Leader: r.Int32(), Epoch: -1}
		if a.Version >= firstWithEpoch {
			placement.Epoch = r.Int32()
		}
		replicas, _ := brokerIDs(), brokerIDs()
		if a.Version >= firstWithOffline {
			brokerIDs()
		}
		r.endStruct()
		if placement.Replicas = replicaSets[string(replicas)]; placement.Replicas == nil {
			for ids := (kbin.Reader{Src: replicas}); len(ids.Src) > 0; {
				placement.Replicas = append(placement.Replicas, ids.Int32())
			}
			replicaSets[string(replicas)] = placement.Replicas
		}
		if number >= 0 && int(number) < len(placements) {
			placements[number] = placement
		}
	}
	return placements
}
