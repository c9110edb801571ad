package probe

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

var errLeadersMoving = errors.New("the brokers do not agree on the leaders of a held partition or of " + snapshot.StateTopic)

// underAgreedLeaders keeps the suspects whose leader every broker names afresh, if the state log is steady
// too. A leader that is cut off from the controller does not know that it was deposed; the others do.
func (r *round) underAgreedLeaders(suspects []snapshot.Index) []snapshot.Index {
	layout := r.snap.Layout
	names := []string{snapshot.StateTopic}
	slices.Sort(suspects)
	byTopic(layout, suspects, func(topic snapshot.Topic, _ []snapshot.Index) { names = append(names, topic.Name) })

	var views []*snapshot.Layout
	members := r.members()
	each(members, func(b *broker) {
		if view, ok := r.lookUp(b, names...); ok {
			r.locked(func() { views = append(views, view) })
		}
	})
	if len(views) < len(members) {
		return nil
	}
	agreed := slices.DeleteFunc(slices.Clone(suspects), func(i snapshot.Index) bool {
		return slices.ContainsFunc(views, func(view *snapshot.Layout) bool {
			j, exists := view.Index(layout.Partition(i))
			return !exists || view.TopicAt(j).ID != layout.TopicAt(i).ID || !sameLeader(view.Placements[j], layout.Placements[i])
		})
	})
	if !r.stateLogSteady(views) {
		agreed = nil
	}
	if len(agreed) < len(suspects) {
		r.note(nil, errLeadersMoving)
		r.metadata.outdate()
	}
	return agreed
}

func sameLeader(a, b snapshot.Placement) bool { return a.Leader == b.Leader && a.Epoch == b.Epoch }

// stateLogSteady checks that each partition of the state log is led by a broker that
// was listed and that acts as its leader. It records their epochs in the snapshot.
func (r *round) stateLogSteady(views []*snapshot.Layout) bool {
	placed := func(view *snapshot.Layout) []snapshot.Placement {
		topic, _ := view.Topic(snapshot.StateTopic)
		return snapshot.Slice(view.Placements, topic)
	}
	leaders := placed(views[0])
	if slices.ContainsFunc(views, func(view *snapshot.Layout) bool { return !slices.EqualFunc(placed(view), leaders, sameLeader) }) {
		return false
	}
	r.snap.Coordinators.Epochs = fmt.Sprint(leaders)
	if len(leaders) == 0 { // With no state log, no transaction was ever begun.
		return r.metadata.stateLog == nil && len(r.snap.Coordinators.Transactions) == 0
	}

	var stateLog snapshot.Layout
	stateLog.Add(snapshot.StateTopic, [16]byte{}, leaders)
	var confirmed atomic.Int32
	r.byLeader(&stateLog, allOf(&stateLog)).each(func(b *broker, share []snapshot.Index) {
		if !slices.Contains(r.listOffsets(b, &stateLog, share, highWatermark), unread) {
			confirmed.Add(int32(len(share)))
		}
	})
	return int(confirmed.Load()) == len(leaders)
}

// lookUp reads one broker's view of some topics, without creating them. Those that do not exist are left out.
func (r *round) lookUp(b *broker, names ...string) (view *snapshot.Layout, ok bool) {
	req := &kmsg.MetadataRequest{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, ok := ask[*kmsg.MetadataResponse](r, b, req)
	if !ok || len(resp.Topics) != len(req.Topics) {
		return nil, false
	}
	view = &snapshot.Layout{}
	for _, topic := range resp.Topics {
		if topic.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			continue
		}
		if !r.accept(nil, topic.ErrorCode) || topic.Topic == nil || len(topic.Partitions) == 0 {
			return nil, false
		}
		view.Add(*topic.Topic, topic.TopicID, placements(topic))
	}
	return view, true
}
